#pragma once

#include "agent/loop/node.h"

namespace roced {

// Brings what is remembered about a port into line with its present devices and profile: clears budgets
// that no longer apply, and sets the rollout delay when the profile has changed.
void reconcile_memory(Node& node, PortState& port, const Profile& previous);

// Ends the freezes whose time is up.
void expire_freezes(Node& node);

}  // namespace roced
