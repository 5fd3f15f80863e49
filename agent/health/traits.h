#pragma once

#include "agent/nic/driver.h"
#include "agent/nic/observe.h"
#include "collectors/activity.h"
#include "collectors/gid_table.h"
#include "roced/traits.h"

// Works out a port's traits. One that cannot be told is left out.
namespace roced {

// Those that are read for this alone, where the port has no profile.
SettingNames settings_for_traits(const Port& port);
// Replaces the traits of the settings that were asked for, and keeps the others.
void note_settings(Traits& traits, const Observation& observation, const Driver& driver);
void note_addresses(Traits& traits, const GidTable& table, std::uint32_t own_mtu);
// The priority on which it sends, if what it sends is RDMA.
void note_traffic(Traits& traits, const Activity& activity);

}  // namespace roced
