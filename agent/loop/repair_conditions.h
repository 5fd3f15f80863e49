#pragma once

#include "agent/loop/node.h"

namespace roced {

// Raises and clears the conditions that describe a port's repairs, from its gated plan.
void report_repair_conditions(Node& node, PortState& port);

}  // namespace roced
