#pragma once

#include "agent/config/field.h"
#include "roced/profile.h"

namespace roced {

// Checks that span several keys: errors for what cannot work, warnings for what is probably a mistake.
void check_profile(const Profile& profile, const Field& field);

}  // namespace roced
