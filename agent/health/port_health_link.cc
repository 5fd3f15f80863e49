// The part of PortHealth that looks after the link itself: its state, its cable and its firmware.
#include "agent/catalog/link_states.h"
#include "agent/health/port_health.h"
#include "agent/nic/driver.h"

namespace roced {

void PortHealth::on_link_details(const LinkDetails& details, Instant now) {
  life_.speed_mbit = details.speed_mbit;
  life_.rdma_active = details.rdma.active;
  if (!life_.was_up) life_.was_up = up();
  const bool had_no_module = cable_.down_reason() == kNoModule;
  cable_.on_link_state(details.down_state);
  if (had_no_module != (cable_.down_reason() == kNoModule)) {
    cable_.on_link_changed();
    life_.module_pace.on_link_changed(now);
  }
  if (known_->port.has_own_cable()) cable_.meter().on_fec(details.fec_report, now);
}

void PortHealth::on_link_event(std::uint32_t flaps, Instant now) {
  if (std::exchange(life_.was_up, up()) == up() && flaps == 0) return;
  cable_.meter().interrupt();
  cable_.on_link_changed();
  life_.module_pace.on_link_changed(now);
}

void PortHealth::count_bit_errors(Source source, Instant now) {
  if (!known_->port.has_own_cable() || up() != true || !life_.speed_mbit) return;
  const Activity& growth = stream(source).feed.examined();
  cable_.meter().note_counters(growth);
  cable_.on_counters(source, growth, *life_.speed_mbit, config_.conditions[Condition::link_degraded], now);
}

// An empty cage is not asked, since mlx5 logs each such read.
bool PortHealth::may_read_module(Instant now) const {
  const KnownPort& known = *known_;
  if (!known.present || !known.port.has_own_cable() || !known.link || !known.link->admin_up) return false;
  const bool is_expected = (known.declared || known.seen_up) && stream(Source::link).feed.last();
  return life_.module_pace.allows_read(now) &&
         (known.link->up || (is_expected && cable_.down_reason() != kNoModule));
}

void PortHealth::on_health_reporters(std::optional<std::vector<HealthReporter>> reporters, Instant now) {
  const Port& port = known_->port;
  if (!known_->present || !port.has_own_firmware()) return;
  const Threshold& threshold = config_.conditions[Condition::firmware_unhealthy];
  conditions_.report(
      Condition::firmware_unhealthy,
      reporters ? firmware_.judge_reporters(std::move(*reporters),
                                            driver_named(port.driver.driver).fatal_reporter, threshold, now)
                : Finding{Verdict::unknown, "", "devlink does not answer"},
      threshold, now);
}

LinkHealth PortHealth::link_health(Instant now, WallTime wall_time) const {
  LinkHealth health;
  if (!known_->present) return health;
  if (known_->port.has_own_cable()) cable_.describe(health, up() != false, now, wall_time);
  health.reporters = firmware_.reporters();
  return health;
}

}  // namespace roced
