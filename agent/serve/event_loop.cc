#include "agent/serve/event_loop.h"

#include "agent/serve/asio.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <list>

namespace roced {
namespace {

void await_readable(asio::posix::stream_descriptor& descriptor, const std::function<void()>& action) {
  descriptor.async_wait(asio::posix::stream_descriptor::wait_read,
                        WaitHandler([&descriptor, action](const AsioError& error) {
                          if (error == asio::error::operation_aborted) return;
                          action();
                          await_readable(descriptor, action);
                        }));
}

void await_signal(asio::signal_set& signals, const std::function<void(int)>& action) {
  signals.async_wait([&signals, action](const AsioError& error, int number) {
    if (error) return;
    action(number);
    await_signal(signals, action);
  });
}

void repeat(const EventLoop::Alarm& alarm, Duration period, const std::function<void()>& action) {
  alarm(std::chrono::steady_clock::now() + period, [=] {
    action();
    repeat(alarm, period, action);
  });
}

}  // namespace

struct EventLoop::Parts {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{context.get_executor()};
  std::list<asio::posix::stream_descriptor> descriptors;
  std::list<asio::signal_set> signals;
  std::list<asio::steady_timer> timers;
};

EventLoop::EventLoop() : parts_(std::make_unique<Parts>()) {}

EventLoop::~EventLoop() {
  for (auto& descriptor : parts_->descriptors) descriptor.release();
}

asio::io_context& EventLoop::context() { return parts_->context; }

void EventLoop::run_until(const std::function<bool()>& finished) {
  while (!finished()) parts_->context.run_one();
}

bool EventLoop::run_until(const std::function<bool()>& finished, Duration timeout) {
  const Instant deadline = std::chrono::steady_clock::now() + timeout;
  while (!finished()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    parts_->context.run_one_until(deadline);
  }
  return true;
}

void EventLoop::post(std::function<void()> action) { asio::post(parts_->context, std::move(action)); }

void EventLoop::when_readable(int descriptor, const std::function<void()>& action) {
  await_readable(parts_->descriptors.emplace_back(parts_->context, descriptor), action);
}

void EventLoop::on_signals(const std::vector<int>& signals, const std::function<void(int)>& action) {
  auto& set = parts_->signals.emplace_back(parts_->context);
  for (const int number : signals) set.add(number);
  await_signal(set, action);
}

void EventLoop::every(Duration period, const std::function<void()>& action) {
  repeat(make_alarm(), period, action);
}

EventLoop::Alarm EventLoop::make_alarm() {
  return [&timer = parts_->timers.emplace_back(parts_->context)](Instant time, std::function<void()> action) {
    timer.expires_at(time);
    timer.async_wait(WaitHandler([action = std::move(action)](const AsioError& error) {
      if (!error) action();
    }));
  };
}

}  // namespace roced
