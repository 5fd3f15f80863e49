#pragma once

#include "agent/monitors/conditions.h"
#include "agent/nic/driver.h"

namespace roced {

// Whether RDMA traffic, where the port's actual settings send it, has what the profile would give it: PFC, or
// else global pause, or else ECN. Nothing when the profile promises none of these.
// An `unknown` finding has the setting that is missing from `actual` as its cause, or none if `actual` is
// ambiguous.
std::optional<Finding> judge_protection(const Profile& wanted, Profile actual, const Driver& driver,
                                        bool lossy);

}  // namespace roced
