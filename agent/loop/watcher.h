#pragma once

#include "agent/loop/node.h"

namespace roced {

// Feeds samples and link state to the detectors and the ring.
class Watcher {
 public:
  explicit Watcher(Node& node) : node_(node) {}

  void on_sample(PortState& port, Source source, Sample sample);
  // The conditions that come from state and not from counters.
  void examine_state(PortState& port);

 private:
  [[nodiscard]] DetectorContext context_for(const PortState& port, Source source) const;
  void examine_link(PortState& port);
  void examine_neighbor(PortState& port);

  Node& node_;
};

}  // namespace roced
