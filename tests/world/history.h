#pragma once

#include <deque>
#include <map>
#include <vector>

#include "host/sim/host.h"

namespace roced::test {

using Nics = std::vector<const sim::Nic*>;

// What each simulated NIC has really carried, and when it had carrier, since its driver loaded.
class History {
 public:
  explicit History(sim::Host& host) : host_(host) { record(); }
  // After any change on the host.
  void record();

  // Those whose traffic a write to this one can disturb.
  [[nodiscard]] Nics sharers(const sim::Nic& nic) const;
  [[nodiscard]] double bytes(const Nics& nics, Instant from, Instant to) const;
  [[nodiscard]] bool connected_since(const Nics& nics, Instant from) const;
  [[nodiscard]] bool was_down(const sim::Nic& nic, Instant from, Instant to) const;
  // Whether it has had carrier for this long at a stretch, after `from`.
  [[nodiscard]] bool was_up_for(const sim::Nic& nic, Instant from, Duration length) const;
  // Now or, if it is gone, when it went.
  [[nodiscard]] bool is_bonded(const sim::Nic& nic) const { return lives_.at(&nic).bonded; }
  // Its wire had certainly carried traffic by then.
  [[nodiscard]] bool used_by(const sim::Nic& nic, Instant time) const;

 private:
  struct Stretch {
    Instant since;
    bool carrier = false;
    double bytes_per_second = 0;
    int queue_pairs = 0;
  };
  struct Life {
    int ifindex = 0;
    std::deque<Stretch> stretches;
    bool bonded = false;
  };
  // Calls `visit(stretch, length)` for the part of each stretch that lies between the two times.
  template <typename Visit>
  void walk(const sim::Nic& nic, Instant from, Instant to, Visit visit) const;

  sim::Host& host_;
  std::map<const sim::Nic*, Life> lives_;
};

}  // namespace roced::test
