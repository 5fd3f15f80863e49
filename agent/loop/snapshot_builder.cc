#include "agent/loop/snapshot_builder.h"

#include "agent/loop/gate_facts.h"

namespace roced {

PortSnapshot snapshot_port(const Node& node, const PortState& port) {
  constexpr Duration kPeakWindow = 1min;
  const Instant now = node.now();
  PortSnapshot snapshot{
      .port = port.port,
      .present = port.present,
      .declared = port.declared,
      .up = port.present ? port.up() : false,
      .link = port.link,
      .rdma_active = port.rdma_active,
      .speed_mbit = port.present ? port.speed_mbit : std::nullopt,
      .repair_flaps = port.repair_flaps,
      .pcie = port.present ? port.pcie : PcieLink{},
      .latest = port.ring.latest_since(now - 2 * std::max(node.config.counter_interval, port.source(Source::ethtool).interval) - 1s),
      .peaks = port.ring.peaks_since(now - kPeakWindow),
      .conditions = port.conditions.all(),
      .neighbor = port.neighbor,
      .profile = port.rule.profile,
      .enforced = port.rule.mode == Mode::enforce,
      .settings_known = port.profile.empty() || (port.observation && !node.stale(port, Source::settings)),
      .repairing = port.repair.has_value(),
      .plan = port.plan,
      .repairs = port.repair_counts,
      .last_write = port.last_write,
      .freeze = node.freeze_of(port),
      .rollout_in = port.plan.changes.empty() ? std::nullopt : node.rollout_in(port),
      .fresh = is_fresh(node, port),
      .busy = why_traffic_is_busy(node, port),
  };
  for (const auto& [source, feed] : port.feeds) {
    if (feed.last) merge_samples(snapshot.counters, *feed.last);
    if (feed.last && !feed.last->raw.empty()) snapshot.raw_counters[source] = feed.last->raw;
  }
  for (std::size_t index = 0; index < kSourceNames.size(); ++index) {
    const auto source = static_cast<Source>(index);
    const SourceState& state = port.source(source);
    if (node.has_source(port, source)) snapshot.sources.push_back({source, node.stale(port, source), state.errors, state.last_error, state.interval});
  }
  return snapshot;
}

Snapshot snapshot_node(const Node& node) {
  Snapshot snapshot{
      .now = node.now(),
      .wall_time = node.env.runtime.wall_time(),
      .node = node.env.node_name,
      .simulated = node.env.simulated,
      .ready = node.ready(),
      .config_hash = node.config.hash,
      .config_valid = node.config.valid,
      .last_reload_ok = node.last_reload_ok,
      .journal_error = node.env.writer == nullptr ? std::nullopt : std::optional(node.journal.error()),
      .discovery_stale = node.stale(node.discovery, true),
      .events_lost = node.events_lost,
      .rtnl_time = node.rtnl_time,
      .reads = node.reads,
      .checks = node.checks,
  };
  snapshot.ports.reserve(node.ports.size());
  for (const auto& [id, port] : node.ports) snapshot.ports.push_back(snapshot_port(node, *port));
  return snapshot;
}

}  // namespace roced
