#pragma once

#include <string>

namespace roced {

std::string gzip(const std::string& text);
bool accepts_gzip(const std::string& accept_encoding);

}  // namespace roced
