#pragma once

#include <algorithm>

#include "roced/time.h"

namespace roced {

// A token bucket of time spent holding RTNL. The lower half of the bucket is kept for reads that follow an
// event, so sampling can never use up what verification and repair need.
class ReadBudget {
 public:
  enum class Use : std::uint8_t { event, periodic, fast };

  // The burst is what the share allows in this long.
  static constexpr double kBurstSeconds = 10;

  void set_share(double share) {
    refill_ = share * 0.95;  // timing from outside misses a little of each call
    burst_ = share * kBurstSeconds;
  }

  [[nodiscard]] Instant available_at(Use use, Instant now) const {
    const double allowed = burst_ * (use == Use::event ? 1 : use == Use::periodic ? 0.5 : 0.25);
    const double excess = spent(now) - allowed;
    return excess <= 0 ? now : now + from_seconds(excess / refill_) + 1ms;
  }

  void charge(Duration time, Instant now) { set_spent(spent(now) + to_seconds(time), now); }
  // Writes have a budget of their own, and must not leave a debt that blinds the agent afterwards.
  void charge_write(Duration time, Instant now) {
    set_spent(std::max(spent(now), std::min(spent(now) + to_seconds(time), burst_ / 2)), now);
  }

 private:
  [[nodiscard]] double spent(Instant now) const {
    return std::max(0.0, spent_ - to_seconds(now - updated_) * refill_);
  }
  void set_spent(double seconds, Instant now) {
    spent_ = seconds;
    updated_ = now;
  }

  double refill_ = 1;
  double burst_ = 1;
  double spent_ = 0;
  Instant updated_;
};

}  // namespace roced
