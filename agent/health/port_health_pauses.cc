// The part of PortHealth that watches for pauses and storms.
#include <algorithm>

#include "agent/health/port_health.h"

namespace roced {

MacWatch::Scale PortHealth::mac_scale() const {
  MacWatch::Scale scale{.speed_mbit = life_.speed_mbit};
  std::ranges::transform(kStorms, scale.storm_share.begin(), [&](Condition storm) {
    return config_.conditions[storm].enabled ? config_.conditions[storm].limit : 1;
  });
  return scale;
}

std::optional<Activity> PortHealth::on_glance(const MacCounts& counts, Instant time) {
  auto growth = life_.mac.glance(counts, time, mac_scale());
  if (growth)
    ring_.add(life_.traces.join(Source::mac, ring_point(*growth, known_->port, life_.speed_mbit, time),
                                growth->seconds));
  return growth;
}

bool PortHealth::suspects_storm() const {
  const auto unraised = [&](std::size_t way) {
    return life_.mac.suspects_storm(way) && !conditions_.active(kStorms.at(way));
  };
  return unraised(0) || unraised(1);
}

// Whatever the rest of that period brings, it has been paused for more than the limit's share of it. Both
// ways are judged together, so the other must not be in doubt.
bool PortHealth::proves_new_storm(const Activity& so_far, Duration period) const {
  bool is_proved = false;
  for (std::size_t way = 0; way < kWays.size() && so_far.seconds >= to_seconds(period) / 2; ++way) {
    const double limit = mac_scale().storm_share.at(way);
    const double share = so_far.pause_share(kWays.at(way), life_.speed_mbit).value_or(0);
    if (share <= limit || conditions_.active(kStorms.at(way))) continue;
    if (share * so_far.seconds <= limit * to_seconds(period) || conditions_.pending(kStorms.at(way)))
      return false;
    is_proved = true;
  }
  return is_proved;
}

std::optional<Instant> PortHealth::storm_provable_at() const {
  constexpr double kHardStorm = 0.85;  // a milder one is proved at the next whole second
  for (std::size_t way = 0; way < kWays.size(); ++way) {
    const auto jump = life_.mac.pauses_jumped_at(way);
    if (jump && !conditions_.active(kStorms.at(way)))
      return *jump + from_seconds(std::max(0.5, mac_scale().storm_share.at(way)) / kHardStorm);
  }
  return std::nullopt;
}

bool PortHealth::needs_table() const {
  return life_.mac.pauses_began() || conditions_.pending(Condition::wrong_priority) ||
         conditions_.pending(Condition::cnp_spike) ||
         std::ranges::any_of(kStorms, [&](Condition storm) { return conditions_.active(storm); });
}

void PortHealth::remember_pauses(const Activity& table, Instant now) {
  for (std::size_t way = 0; way < kWays.size(); ++way) {
    // A NIC that gives up pausing would otherwise be pausing all the time.
    const bool gave_up = kWays.at(way) == Direction::tx && table.total(Signal::storm_errors) > 0;
    const double share = gave_up ? 1 : table.pause_share(kWays.at(way), life_.speed_mbit).value_or(0);
    life_.storms.at(way).add(share, table.seconds, conditions_.active(kStorms.at(way)), now);
  }
}

bool PortHealth::is_paused(Instant now) const {
  const auto shows_pauses = [](const RingPoint& point) {
    // Not the configured levels: turning a storm's condition off must not send probes into a storm.
    const NormalLevels normal;
    return point[Trace::rx_pause_share] > normal.rx_pause_share ||
           point[Trace::tx_pause_share] > normal.tx_pause_share;
  };
  // Samples can be further apart than those 3 s.
  return shows_pauses(ring_.peaks_since(now - 3s)) || shows_pauses(ring_.latest_since(now - Ring::kSpan)) ||
         suspects_storm() ||
         std::ranges::any_of(kStorms, [&](Condition storm) { return conditions_.active(storm); });
}

}  // namespace roced
