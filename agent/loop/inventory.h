#pragma once

#include "agent/loop/node.h"
#include "collectors/discovery.h"

namespace roced {

// Keeps the node's ports and links true, from discovery and from the kernel's events.
class Inventory {
 public:
  explicit Inventory(Node& node) : node_(node) {}

  // The caller has checked that the lane and the budget allow it.
  void start_discovery(const std::function<void(const Status&, Duration)>& done);
  void config_changed();
  void on_event(const HostEvent& event);
  // For a fresher reading of a known link, from whatever source.
  void update_link(const Link& link);

 private:
  void adopt(Topology topology);
  void adopt_port(Port port);
  void bind_rule(PortState& state);
  void retire_missing(const std::set<std::string>& present);
  void add_expected();
  void on_link_changed(const Link& link);
  void on_lldp(const LldpFrame& frame);
  void set_link(PortState& state, const Link& link);
  [[nodiscard]] bool could_matter(const Link& link) const;

  Node& node_;
  DiscoveryMemory memory_;
  std::set<int> heard_of_since_dump_;  // links whose events are newer than the dump under way
  std::map<int, Instant> born_;        // links that appeared lately, while we were watching
  bool has_dump_ = false;
  bool config_changed_ = false;
};

}  // namespace roced
