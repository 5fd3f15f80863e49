#pragma once

#include "agent/nic/driver.h"

// What covers a wire's RDMA traffic against loss and congestion, now and after a plan. Pure.
namespace roced {

// The priorities that are paused rather than dropped.
std::int64_t lossless_priorities(const Profile& settings);
int priority_under(const Profile& settings, int dscp, const Driver& driver);
// A DSCP can have several entries, and nothing shows which of them the NIC follows. These are the settings
// with one entry for each DSCP: each entry of RDMA's own DSCP, with each priority that the others may be on.
std::vector<Profile> possible_settings(Profile settings);

// A wire and one RDMA device on it. Under a bond, they are two ports' settings.
struct Carriage {
  const Driver& driver;
  Profile actual;
  Profile wanted;
  std::vector<Change> changes;
  std::optional<int> seen_on;  // the priority that last carried the wire's RDMA traffic
};

struct CoverVerdict {
  std::string lost;      // what the traffic would be left without, and which key would prevent that
  bool has_gap = false;  // for a while, or for the connections that keep their old ToS
};

// The worst over its possible settings.
CoverVerdict judge_cover(Carriage carriage);

}  // namespace roced
