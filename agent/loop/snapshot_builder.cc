#include "agent/loop/snapshot_builder.h"

#include "agent/loop/gate_facts.h"

namespace roced {
namespace {

std::vector<std::string> find_unconfigured(const Node& node, const Snapshot& snapshot) {
  if (!node.config.valid) return {"a valid configuration"};
  if (!snapshot.ready || snapshot.discovery_stale) return {"the list of ports"};
  std::vector<std::string> waiting;
  std::int64_t rdma_ports = 0;
  for (const PortSnapshot& port : snapshot.ports) {
    rdma_ports += port.present && port.port.rdma_side ? 1 : 0;
    if (port.profile.empty()) continue;
    const std::string name = port.port.name() + ": ";
    if (!port.present) waiting.push_back(name + "the port is missing");
    if (!port.settings_known) waiting.push_back(name + "its settings have not been read");
    if (port.repairing) waiting.push_back(name + "a repair is under way");
    for (const SettingStatus& status : port.plan.settings) {
      // During a driver's start the netdev is there before the RDMA device.
      const bool awaits_device = port.port.device.name.empty() && status.setting.starts_with("roce.");
      if (awaits_device || status.state == SettingState::drifted ||
          status.state == SettingState::unreadable) {
        waiting.push_back(name + status.setting + " is " + name_of(status.state));
      }
    }
  }
  // At boot, wildcard rules have nothing to match until the driver has loaded.
  const bool wants_ports =
      std::ranges::any_of(node.config.ports, [](const Rule& rule) { return !rule.profile.empty(); });
  const bool has_ports =
      std::ranges::any_of(snapshot.ports, [](const PortSnapshot& port) { return !port.profile.empty(); });
  if (wants_ports && !has_ports) waiting.emplace_back("a port that a profile applies to");
  if (rdma_ports < node.config.doctor.ports.value_or(0))
    waiting.emplace_back("as many ports as doctor.ports expects");
  return waiting;
}

}  // namespace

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
      .reappeared = port.reappeared,
      .repair_flaps = port.repair_flaps,
      .pcie = port.present ? port.pcie : PcieLink{},
      .latest = port.ring.latest_since(
          now - 2 * std::max(node.config.counter_interval, port.source(Source::ethtool).interval) - 1s),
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
    if (node.has_source(port, source))
      snapshot.sources.push_back(
          {source, node.stale(port, source), state.errors, state.last_error, state.interval});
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
  snapshot.waiting_for = find_unconfigured(node, snapshot);
  return snapshot;
}

}  // namespace roced
