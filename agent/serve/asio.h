#pragma once

// For this folder's .cc files only. Boost 1.74 needs <utility> first.
// clang-format off
#include <utility>
#include <boost/asio/io_context.hpp>
// clang-format on
#include <boost/asio/steady_timer.hpp>

namespace roced {

namespace asio = boost::asio;
using AsioError = boost::system::error_code;

// Handlers share these two types, so that Asio's templates are compiled once.
using WaitHandler = std::function<void(const AsioError&)>;
using TransferHandler = std::function<void(const AsioError&, std::size_t)>;

}  // namespace roced
