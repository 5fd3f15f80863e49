#pragma once

#include "agent/loop/node.h"

namespace roced {

PortSnapshot snapshot_port(const Node& node, const PortState& port);
Snapshot snapshot_node(const Node& node);

}  // namespace roced
