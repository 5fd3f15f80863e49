#include "tests/support/virtual_time.h"

#include <utility>

namespace roced::test {

void VirtualClock::call_at(Instant time, std::function<void()> action) {
  queue_.emplace(std::max(time, now_), std::move(action));
}

void VirtualClock::run_for(Duration time) {
  run_until([] { return false; }, time);
}

bool VirtualClock::run_until(const std::function<bool()>& condition, Duration limit) {
  const Instant end = now_ + limit;
  while (!condition()) {
    spent_ = {};
    if (queue_.empty() || queue_.begin()->first > end) {
      now_ = end;
      return false;
    }
    auto next = queue_.extract(queue_.begin());
    now_ = next.key();
    next.mapped()();
  }
  return true;
}

Instant VirtualClock::on_another_thread(const std::function<void()>& work) {
  work();
  return now_ + std::exchange(spent_, {});
}

WallTime VirtualRuntime::wall_time() const {
  return WallTime(490'000h + now().time_since_epoch() + clock_.wall_step);
}

void VirtualRuntime::call_if_alive(Instant time, std::function<void()> action) {
  clock_.call_at(time, [alive = std::weak_ptr(alive_), action = std::move(action)] {
    if (!alive.expired()) action();
  });
}

void VirtualRuntime::start(Lane lane, const std::function<void()>& work, const std::function<void()>& done) {
  if (lane != Lane::device && busy_until_[lane] > now()) {
    call_if_alive(busy_until_[lane], [=, this] { start(lane, work, done); });
    return;
  }
  // Nothing is free, so that a crash or a rival can come between any two steps.
  busy_until_[lane] = clock_.on_another_thread(work) + (lane == Lane::disk ? Duration(2ms) : 50us);
  call_if_alive(busy_until_[lane], done);
}

void VirtualRuntime::submit(Lane lane, std::function<void()> work, std::function<void()> done) {
  call_if_alive(now(),
                [this, lane, work = std::move(work), done = std::move(done)] { start(lane, work, done); });
}

void VirtualRuntime::wake_at(Instant time, std::function<void()> action) {
  ++timer_;
  if (time == kNever) return;
  call_if_alive(time, [this, timer = timer_, action = std::move(action)] {
    if (timer == timer_) action();
  });
}

}  // namespace roced::test
