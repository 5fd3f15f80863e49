#pragma once

#include "agent/loop/node.h"

namespace roced {

// Why the port is not idle, its queue pairs aside; empty when it is idle.
std::string why_traffic_is_busy(const Node& node, const PortState& port);
bool is_fresh(const Node& node, const PortState& port);
// The ifindex of a member that would keep the port's bond going.
std::optional<int> other_working_member(const Node& node, const PortState& port);

// Plans towards `targets` from the port's last observation, and gates the plan on the node as it is now.
Plan gated_plan(Node& node, PortState& port, const Profile& targets, Purpose purpose);

}  // namespace roced
