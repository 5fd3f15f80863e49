#pragma once

#include "agent/loop/node.h"

// One verification of a port's settings: chosen on the loop, performed on a worker, stored on the loop.
namespace roced {

struct SettingsRequest {
  SettingNames names;
  SettingNames paused;  // unreadable ones that are left alone this time
  Profile targets;
};

struct SettingsRead {
  Observation observation;
  SettingNames paused;
  std::optional<int> queue_pairs;
};

// What the port should have: its profile, or during a rollback what it had at first.
const Profile& targets_of(const Node& node, const PortState& port);
SettingNames names_to_read(const Node& node, const PortState& port);

SettingsRequest plan_settings_read(const Node& node, PortState& port, bool periodic);
Result<SettingsRead> perform_settings_read(HostReader& host, const Port& port,
                                           const SettingsRequest& request);
void store_settings_read(PortState& port, SettingsRead read);

}  // namespace roced
