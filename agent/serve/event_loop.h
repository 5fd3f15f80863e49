#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "roced/runtime.h"

// Asio is slow to compile, so it stays out of headers.
namespace boost::asio {
class io_context;
}

namespace roced {

// The one thread that owns all state. Only post() may be called from another.
class EventLoop {
 public:
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  // `finished` is asked after each callback.
  void run_until(const std::function<bool()>& finished);
  // False when time ran out.
  bool run_until(const std::function<bool()>& finished, Duration timeout);

  void post(std::function<void()> action);
  // The descriptor stays the caller's, and must outlive the loop's last run.
  void when_readable(int descriptor, const std::function<void()>& action);
  void on_signals(const std::vector<int>& signals, const std::function<void(int)>& action);
  void every(Duration period, const std::function<void()>& action);

  // Sets a timer of its own each time it is called, replacing the last setting.
  using Alarm = std::function<void(Instant, std::function<void()>)>;
  Alarm make_alarm();

  boost::asio::io_context& context();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace roced
