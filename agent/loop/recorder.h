#pragma once

#include "agent/loop/node.h"

namespace roced {

// Journals each condition that is raised or cleared, and saves the time around a raised one as an incident.
void record_conditions(Node& node, PortState& port);

// Saves the port's incident once its aftermath has been seen, or at once when stopping.
void record_incident(Node& node, PortState& port);

}  // namespace roced
