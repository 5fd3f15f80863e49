#pragma once

#include <map>
#include <string>

#include "agent/loop/node.h"

namespace roced {

// What the port's counters did since a checkpoint, by name, for `why`. What it cannot count is absent.
std::map<std::string, double> gather_evidence(const Node& node, const PortState& port,
                                              const Checkpoint& since);

}  // namespace roced
