#include "agent/health/fitness_judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/health/storm_history.h"
#include "agent/monitors/firmware_watch.h"

namespace roced {
namespace {

// How often a lasting fault is saved again.
constexpr Duration kSaveEvery = 1min;

struct Sighting {
  NodeFault fault;
  bool raised = true;  // false while its condition is only pending
};

bool is_loaded(const PortSnapshot& port) {
  constexpr float kLoadedBitsPerSecond = 100e6;
  return port.means[Trace::rx_bits] > kLoadedBitsPerSecond;
}

void add_port_faults(const PortSnapshot& port, Instant now, std::vector<Sighting>& found) {
  using enum Condition;
  const auto add = [&](const char* reason, const std::string& detail, bool raised) {
    found.push_back({{port.port.id, port.port.name(), reason, detail}, raised});
  };
  for (const ConditionStatus& status : port.conditions) {
    const bool is_outage = status.condition == link_down || status.condition == port_missing ||
                           status.condition == left_out_of_bond;
    if (!status.active && !status.pending) continue;
    if (status.condition == pfc_storm_source) {
      // As for a page, bursts do not count. Until it has been watched for that long, it may be either.
      if (status.sustained == true || !status.active || now - status.since < StormHistory::kSpan)
        found.push_back({{port.port.id, port.port.name(), name_of(status.condition), status.detail},
                         status.active && status.sustained == true});
      continue;
    }
    // A slot that is slower than the link is how the node was built, and no repair would change it.
    if (status.condition == pcie_degraded && status.cause == "slot") continue;
    // It may be a spare that a wide rule takes in.
    if (status.condition == no_address && status.cause != "lost") continue;
    // A packet that fails only its ICRC was changed before it reached this port's cable.
    if (status.condition == physical_errors && status.cause == "icrc") continue;
    if (status.condition == firmware_unhealthy && status.cause != kFatalFirmware) continue;
    add(is_outage && port.backed_up == true ? kBondDegraded : name_of(status.condition), status.detail,
        status.active);
    found.back().fault.under_load = status.condition == physical_errors && is_loaded(port);
  }
  // While the agent's own writes may be the cause, the condition is not even pending.
  if (port.declared && port.present && port.up == false && port.backed_up != true)
    add(name_of(link_down), "", false);
  // The condition needs traffic, and the next job would bring it.
  if (!port.unprotected.empty()) add(name_of(protection_lost), port.unprotected, true);
}

std::vector<Sighting> find_faults(const Config& config, const Snapshot& snapshot) {
  std::vector<Sighting> found;
  for (const PortSnapshot& port : snapshot.ports) add_port_faults(port, snapshot.now, found);
  const auto ports = std::ranges::count_if(
      snapshot.ports, [](const PortSnapshot& port) { return port.present && port.port.rdma_side; });
  const bool is_named = std::ranges::any_of(
      found, [](const Sighting& one) { return one.fault.reason == name_of(Condition::port_missing); });
  const std::int64_t expected = config.doctor.ports.value_or(config.ports.empty() ? 0 : 1);
  if (snapshot.ready && !snapshot.discovery_stale && ports < expected && !is_named) {
    found.push_back(
        {{.reason = name_of(Condition::port_missing),
          .detail = ports == 0 ? "there is no RDMA port" : fmt::format("{} of {} ports", ports, expected)}});
  }
  std::erase_if(found, [&](const Sighting& one) { return !config.health.unfit.contains(one.fault.reason); });
  return found;
}

std::string blindness_of(const PortSnapshot& port) {
  for (const SourceStatus& source : port.sources) {
    if (source.stale && source.source != Source::mac)
      return fmt::format("{}: reads of {} fail or hang", port.port.name(), name_of(source.source));
  }
  return port.protection_doubt.empty() ? "" : port.port.name() + ": " + port.protection_doubt;
}

std::string blindness_of(const Snapshot& snapshot) {
  if (!snapshot.config_valid) return "the configuration is not valid";
  if (snapshot.state_is_lost) return "state.json cannot be read, and may hold faults";
  if (!snapshot.unmanaged.empty()) return snapshot.unmanaged.front() + " is no longer held to its profile";
  if (snapshot.discovery_stale) return "the ports cannot be listed";
  return snapshot.ready ? "" : "the ports have not all answered yet";
}

// A condition that counts events starts from nothing after a restart, so its whole window has to pass.
Duration window_of(const Config& config, const std::string& reason) {
  const auto* const name = std::ranges::find(kConditionNames, reason);
  // Firmware that has not recovered shows at the first read.
  if (name == kConditionNames.end() || reason == name_of(Condition::firmware_unhealthy)) return {};
  return config.conditions[static_cast<Condition>(name - kConditionNames.begin())].window;
}

}  // namespace

FitnessJudge::FitnessJudge(const Config& config, const std::vector<NodeFault>& saved, Instant now,
                           WallTime wall_time, bool stays)
    : config_(config), was_unfit_(!saved.empty()) {
  for (const NodeFault& fault : saved) {
    // The wall clock can be far ahead at boot, and only the time since then has certainly passed.
    const Duration age = std::clamp<Duration>(wall_time - fault.last_seen, 0s, now.time_since_epoch());
    const Duration left = window_of(config, fault.reason) + config.health.clear_after - age;
    cases_[{fault.port_id, fault.reason}] = {
        fault, now, now + std::max(left, stays ? config.health.clear_after : 0s), true};
  }
}

void FitnessJudge::note(NodeFault fault, bool raised, const Snapshot& snapshot) {
  fault.since = fault.last_seen = snapshot.wall_time;
  Case& known = cases_.try_emplace({fault.port_id, fault.reason}, Case{fault, snapshot.now}).first->second;
  if (!fault.detail.empty()) known.fault.detail = fault.detail;
  known.fault.netdev = fault.netdev;
  known.inherited = false;
  if (fault.under_load && !std::exchange(known.fault.under_load, true) && known.counts_until) changed_ = true;
  if (!known.counts_until && !(raised && snapshot.now - known.first_seen >= config_.health.raise_after))
    return;
  if (!known.counts_until || std::chrono::abs(fault.last_seen - known.fault.last_seen) >= kSaveEvery) {
    known.fault.last_seen = fault.last_seen;
    changed_ = true;
  }
  known.counts_until =
      std::max(known.counts_until.value_or(Instant()), snapshot.now + config_.health.clear_after);
}

bool FitnessJudge::is_over(Case& known, const Snapshot& snapshot) const {
  const NodeFault& fault = known.fault;
  if (!known.counts_until || (snapshot.config_valid && !config_.health.unfit.contains(fault.reason)))
    return true;
  const auto port =
      std::ranges::find(snapshot.ports, fault.port_id, [](const PortSnapshot& one) { return one.port.id; });
  const bool is_known = port != snapshot.ports.end();
  // A state of 0.2.0 has no roster, so only this fault tells of a port that went missing. The faults of a
  // bond or a VF that was taken away go with it.
  const bool still_missing = known.inherited && !is_known &&
                             fault.reason == name_of(Condition::port_missing) && !fault.port_id.empty() &&
                             !fault.port_id.starts_with("bond/");
  // Only the agent that keeps the journal knows how a repair ended.
  const bool still_drifted =
      known.inherited && is_known && !snapshot.journal_error && !port->plan.changes.empty() &&
      (fault.reason == name_of(Condition::repair_failed) || fault.reason == name_of(Condition::undo_failed));
  if (still_missing || still_drifted || !blindness_of(snapshot).empty()) return false;
  // Draining a node ends its traffic, and with it the errors of its bad cable.
  if (is_known && (!blindness_of(*port).empty() || (fault.under_load && !is_loaded(*port)))) {
    known.counts_until = std::max(*known.counts_until, snapshot.now + config_.health.clear_after);
    return false;
  }
  return snapshot.now >= *known.counts_until;
}

std::optional<Event> FitnessJudge::review(const Snapshot& snapshot) {
  std::set<Key> present;
  for (Sighting& seen : find_faults(config_, snapshot)) {
    present.emplace(seen.fault.port_id, seen.fault.reason);
    note(std::move(seen.fault), seen.raised, snapshot);
  }
  for (auto entry = cases_.begin(); entry != cases_.end();) {
    const bool over = !present.contains(entry->first) && is_over(entry->second, snapshot);
    changed_ = changed_ || (over && entry->second.counts_until);
    entry = over ? cases_.erase(entry) : std::next(entry);
  }
  seen_clean_ = seen_clean_ || (cases_.empty() && snapshot.ready &&
                                std::ranges::none_of(snapshot.ports, &PortSnapshot::repairing));

  const std::vector<NodeFault> counted = faults();
  if (std::exchange(was_unfit_, !counted.empty()) == !counted.empty()) return std::nullopt;
  if (counted.empty()) return Event{.kind = EventKind::fit};
  const NodeFault& first = counted.front();
  return Event{EventKind::unfit, first.netdev, first.port_id, first.reason + ": " + first.detail};
}

void FitnessJudge::reset() {
  cases_.clear();
  seen_clean_ = false;
  changed_ = true;
}

std::vector<NodeFault> FitnessJudge::faults() const {
  std::vector<NodeFault> counted;
  for (const auto& [key, known] : cases_) {
    if (known.counts_until) counted.push_back(known.fault);
  }
  std::ranges::stable_sort(counted, {}, &NodeFault::since);
  return counted;
}

Fitness FitnessJudge::verdict(const Snapshot& snapshot) const {
  using enum Fitness::Verdict;
  if (std::vector<NodeFault> counted = faults(); !counted.empty()) return {unfit, std::move(counted)};
  std::string doubt = blindness_of(snapshot);
  for (const PortSnapshot& port : snapshot.ports) {
    if (doubt.empty()) doubt = blindness_of(port);
  }
  // Hysteresis keeps the last verdict, and just after a start there is none.
  if (doubt.empty() && !seen_clean_) {
    const NodeFault* first = cases_.empty() ? nullptr : &cases_.begin()->second.fault;
    doubt = first == nullptr ? "the ports have not been judged yet"
                             : fmt::format("{} may have {}",
                                           first->netdev.empty() ? "the node" : first->netdev, first->reason);
  }
  return {doubt.empty() ? fit : unknown, {}, doubt};
}

}  // namespace roced
