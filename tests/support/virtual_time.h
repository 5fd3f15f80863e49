#pragma once

#include <functional>
#include <map>
#include <memory>

#include "host/sim/host.h"
#include "roced/runtime.h"

namespace roced::test {

// An event queue in place of time.
class VirtualClock : public sim::Clock {
 public:
  [[nodiscard]] Instant now() const override { return now_ + spent_; }
  void spend(Duration time) override { spent_ += time; }
  void call_at(Instant time, std::function<void()> action) override;

  void run_for(Duration time);
  // Asks after every event. False when time ran out first.
  bool run_until(const std::function<bool()>& condition, Duration limit);
  // Runs blocking work as another thread would: the queue's time stands still. Gives the time when it ends.
  Instant on_another_thread(const std::function<void()>& work);

  Duration wall_step{};

 private:
  Instant now_{1000h};
  Duration spent_{};
  std::multimap<Instant, std::function<void()>> queue_;
};

// One process's threads and timer. Destroying it is `kill -9`: nothing that it queued runs.
class VirtualRuntime : public Runtime {
 public:
  explicit VirtualRuntime(VirtualClock& clock) : clock_(clock) {}

  [[nodiscard]] Instant now() const override { return clock_.now(); }
  [[nodiscard]] WallTime wall_time() const override;
  void submit(Lane lane, std::function<void()> work, std::function<void()> done) override;
  void wake_at(Instant time, std::function<void()> action) override;

 private:
  void call_if_alive(Instant time, std::function<void()> action);
  void start(Lane lane, const std::function<void()>& work, const std::function<void()>& done);

  VirtualClock& clock_;
  std::map<Lane, Instant> busy_until_;
  std::uint64_t timer_ = 0;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

}  // namespace roced::test
