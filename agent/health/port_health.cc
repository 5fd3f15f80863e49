#include "agent/health/port_health.h"

#include <fmt/core.h>

#include <cmath>

#include "agent/health/lldp.h"
#include "agent/health/protection.h"
#include "agent/health/traits.h"
#include "agent/monitors/membership.h"
#include "agent/nic/driver.h"
#include "collectors/counter_layout.h"
#include "collectors/pcie_collector.h"
#include "roced/profile_facts.h"
#include "roced/text.h"

namespace roced {

const Activity* PortHealth::recent(Source source) const {
  const Stream& from = stream(source);
  return from.feed.last() && from.trusted ? &from.feed.examined() : nullptr;
}

const Profile* PortHealth::whole_profile() const {
  const auto found = config_.profiles.find(known_->rule.profile);
  return found == config_.profiles.end() ? nullptr : &found->second;
}

bool PortHealth::lists_only_lossless_pauses() const {
  return driver_named(known_->port.driver.driver).names_change == NamesChange::with_flow_control;
}

bool PortHealth::needs_pfc_settings() const {
  const Activity& seen = stream(Source::ethtool).feed.examined();
  return seen.total(seen.discards(), Direction::rx) && !lists_only_lossless_pauses();
}

std::optional<std::uint8_t> PortHealth::lossless_priorities(const SettingsView& settings) const {
  const auto wanted = scalar_of(known_->profile, "pfc.priorities");
  auto actual =
      settings.observation == nullptr ? std::nullopt : settings.observation->scalar("pfc.priorities");
  if (lists_only_lossless_pauses()) {
    actual = 0;
    for (const auto& amount : stream(Source::ethtool).feed.examined().amounts) {
      if (amount.signal == Signal::pfc_frames) *actual |= amount.priorities;
    }
  }
  if (!wanted && !actual) return std::nullopt;
  return static_cast<std::uint8_t>(wanted.value_or(0) | actual.value_or(0));
}

MonitorContext PortHealth::context_for(Source source, const SettingsView& settings, Instant now) const {
  MonitorContext context{.config = config_.conditions, .now = now, .speed_mbit = life_.speed_mbit};
  context.profile = whole_profile();
  context.judges_pauses = known_->port.speaks_for_wire();
  if (source == Source::ethtool) context.lossless = lossless_priorities(settings);
  const auto add_rates = [&](const PortHealth& port) {
    context.meant_for_rdma |= protected_priorities(port.known_->profile);
    context.meant_for_rdma |= port.life_.protected_for_now;
    const Source other_source = source == Source::rdma ? Source::ethtool : Source::rdma;
    const Activity* other = port.recent(other_source);
    if (other == nullptr) return;
    const auto add = [](std::optional<double>& sum, std::optional<double> rate) {
      if (rate) sum = sum.value_or(0) + *rate;
    };
    const double age = to_seconds(now - port.stream(other_source).feed.last()->time);
    context.other_seconds = std::max({context.other_seconds, other->seconds, age});
    add(context.rx_packets_per_second, other->rate(Signal::rdma_packets, Direction::rx));
    add(context.tx_packets_per_second, other->rate(Signal::rdma_packets, Direction::tx));
    add(context.rx_rdma_bytes_per_second, other->rate(Signal::rdma_bytes, Direction::rx));
    add(context.rdma_bytes_per_second, other->rate(Signal::rdma_bytes));
  };
  add_rates(*this);
  for (const PortHealth* member : members_) add_rates(*member);
  add_functions(context, now);
  return context;
}

void PortHealth::add_functions(MonitorContext& context, Instant now) const {
  context.has_hidden_functions = known_->port.has_hidden_functions;
  const Activity* functions = recent(Source::functions);
  if (functions != nullptr) {
    const double age = to_seconds(now - stream(Source::functions).feed.last()->time);
    context.functions_seconds = std::max(functions->seconds, age);
    context.function_bytes_per_second = functions->rate(Signal::rdma_bytes).value_or(0);
    context.function_rx_bytes_per_second = functions->rate(Signal::rdma_bytes, Direction::rx).value_or(0);
  }

  // Hidden functions send what the wire carries, taken to be in packets of the RoCE MTU.
  const double packet_bytes = std::max(256, roce_mtu(known_->link ? static_cast<int>(known_->link->mtu) : 0));
  std::vector<const PortHealth*> wires = members_;
  wires.push_back(this);
  for (std::size_t way = 0; way < kWays.size(); ++way) {
    double& packets = context.function_packets_per_second.at(way);
    if (functions != nullptr && !context.has_hidden_functions)
      packets = functions->rate(Signal::rdma_packets, kWays.at(way)).value_or(0);
    for (const PortHealth* wire : wires) {
      const Activity* table = context.has_hidden_functions ? wire->recent(Source::ethtool) : nullptr;
      if (table == nullptr) continue;
      const double others = table->rate(Signal::port_bytes, kWays.at(way)).value_or(0) -
                            table->rate(Signal::rdma_bytes, kWays.at(way)).value_or(0);
      packets += std::max(0.0, others) / packet_bytes;
    }
  }
}

void PortHealth::run_monitors(Source source, const SettingsView& settings, Instant now) {
  const Feed& feed = stream(source).feed;
  const Activity& own = feed.examined();
  MonitorContext context = context_for(source, settings, now);
  if (source == Source::ethtool)
    context.least_pause_share = life_.mac.review(own, feed.last()->time, mac_scale());
  const auto examine_all = [&](const Activity& activity) {
    for (const auto& monitor : monitors_) monitor->examine(activity, context, conditions_);
    congestion_.examine(activity, context, conditions_);
  };
  if (!known_->port.is_bond() || source != Source::rdma || !own.total(Signal::rdma_bytes)) {
    examine_all(own);
    return;
  }
  // On a bnxt bond, only the bond counts RDMA bytes and only its members count bytes by priority.
  Activity combined = own;
  for (const PortHealth* member : members_) {
    const Activity* seen = member->recent(Source::ethtool);
    if (seen == nullptr) continue;
    for (Activity::Amount amount : seen->amounts) {
      amount.value *= own.seconds / seen->seconds;
      if (amount.signal == Signal::priority_bytes) combined.amounts.push_back(amount);
    }
  }
  examine_all(combined);
}

void PortHealth::add_to_ring(Source source, Instant now) {
  const Feed& feed = stream(source).feed;
  const RingPoint average = ring_point(feed.growth(), known_->port, life_.speed_mbit, now);
  for (const RingPoint& point :
       source == Source::ethtool ? life_.mac.spread(average, feed.growth().seconds) : std::vector{average}) {
    ring_.add(life_.traces.join(source, point, feed.growth().seconds));
    if (life_.rises.rises(point, feed.examined(), life_.speed_mbit) ||
        conditions_.active(Condition::cnp_spike))
      life_.congested_at = now;
  }
}

const Feed* PortHealth::on_sample(Source source, Sample sample, const SettingsView& settings, Instant now) {
  Stream& into = stream(source);
  into.trusted = true;
  // The wire's total stays, since it tells whether the port is in use.
  if (!known_->port.speaks_for_wire()) {
    std::erase_if(sample.readings, [](const Reading& reading) {
      return counts_the_wire(row_of(reading.key)) && row_of(reading.key).signal != Signal::port_bytes;
    });
  }
  const bool is_first = !into.feed.last();
  const bool is_copy =
      source == Source::ethtool && driver_named(known_->port.driver.driver).counters_refresh_each_second;
  if (!into.feed.add(std::move(sample), is_copy)) return nullptr;
  if (known_->rule.adaptive_routing) into.feed.disregard(Signal::out_of_sequence);
  if (known_->rule.programmable_cc) into.feed.disregard(Signal::cnp_ignored);
  if (is_first) {
    cable_.meter().note_counters(into.feed.examined());
    if (std::ranges::none_of(conditions_.all(), &ConditionStatus::active))
      run_monitors(source, settings, now);
    return &into.feed;
  }
  totals_.at(static_cast<std::size_t>(source)).extend(into.feed.growth());
  if (source == Source::rdma || source == Source::ethtool) add_to_ring(source, now);
  const Duration judged = std::min<Duration>(config_.counter_interval, 1s);
  if (!into.feed.gather(judged, [&](const Activity& so_far) { return proves_new_storm(so_far, judged); }))
    return &into.feed;
  run_monitors(source, settings, now);
  count_bit_errors(source, now);
  if (shows_rdma_traffic(into.feed.examined())) life_.carried_rdma_at = now;
  if (source == Source::ethtool) remember_pauses(into.feed.examined(), now);
  return &into.feed;
}

void PortHealth::on_neighbor(Neighbor neighbor, Instant now) {
  neighbor_expires_ = now + neighbor.time_to_live;
  neighbor_ = std::move(neighbor);
}

void PortHealth::examine_neighbor(const SettingsView& settings, Instant now) {
  Finding finding;
  if (neighbor_ && known_->link) {
    if (!settings.current) return;
    Profile actual = settings.observation->readable();
    actual["mtu"] = scalar(known_->link->mtu);
    std::vector<std::string> details;
    for (const Disagreement& found : compare_with_neighbor(*neighbor_, actual)) {
      if (details.empty()) finding = {Verdict::raise, found.topic};
      details.push_back(found.detail);
    }
    if (!details.empty())
      finding.detail = fmt::format("{} port {}: {}", neighbor_->name, neighbor_->port, join(details, "; "));
  }
  conditions_.report(Condition::switch_mismatch, finding, config_.conditions[Condition::switch_mismatch],
                     now);
}

bool PortHealth::shows_rdma_traffic(const Activity& activity) const {
  constexpr double kBytes = 1e6;
  constexpr double kPackets = 1000;
  const Port& port = known_->port;
  // A port's own counters miss its functions' RDMA, and on bnxt and ice its bond's.
  const bool counted_elsewhere =
      !port.function_devices.empty() || port.has_hidden_functions ||
      (port.is_bond_member() && !port.rdma_side && !activity.total(Signal::rdma_bytes));
  return activity.rate(counted_elsewhere ? Signal::port_bytes : Signal::rdma_bytes) > kBytes ||
         activity.rate(Signal::rdma_packets) > kPackets || activity.rate(Signal::rdma_requests) > kPackets;
}

std::optional<Finding> PortHealth::judge_settings(const SettingsView& settings) {
  life_.protected_for_now = 0;
  if (known_->profile.empty()) return std::nullopt;
  Profile actual = settings.observation->readable();
  // Firmware's default of ECN on every priority says nothing about where traffic belongs.
  if (settings.drifted && protected_priorities(known_->profile) != 0 &&
      protected_priorities(actual) != kAllPriorities)
    life_.protected_for_now = protected_priorities(actual);
  const Profile* whole = settings.of_bond == nullptr ? nullptr : whole_profile();
  if (whole != nullptr) actual.merge(settings.of_bond->readable());
  return judge_protection(whole == nullptr ? known_->profile : *whole, std::move(actual),
                          driver_named(known_->port.driver.driver), known_->rule.lossy);
}

void PortHealth::examine_protection(const SettingsView& settings, Instant now) {
  const Duration between_steps = std::max<Duration>(30s, 2 * config_.counter_interval);
  if (!settings.current && !known_->profile.empty()) return;
  if (std::exchange(life_.judged_settings, settings.revision) != settings.revision || known_->profile.empty())
    life_.protection = judge_settings(settings);
  auto finding = life_.protection;
  // A setting that the driver does not have leaves no doubt that anyone could remove.
  const bool is_doubtful = finding && finding->verdict == Verdict::unknown &&
                           (finding->cause.empty() || settings.observation->fails(finding->cause));
  life_.protection_doubt = is_doubtful ? finding->detail : "";
  if (!finding || finding->verdict != Verdict::unknown) life_.unprotected = finding ? finding->detail : "";
  if (!finding) {
    conditions_.forget(Condition::protection_lost, now);
    return;
  }
  const bool in_use = life_.carried_rdma_at && now - *life_.carried_rdma_at < between_steps;
  if (finding->verdict == Verdict::raise && !in_use) finding = Finding{};
  conditions_.report(Condition::protection_lost, *finding, config_.conditions[Condition::protection_lost],
                     now);
}

void PortHealth::examine_pcie(Instant now) {
  const PcieLink& pcie = life_.pcie;
  if (pcie.path.empty() || !stream(Source::pcie).trusted) return;
  const auto fault = find_pcie_fault(pcie, known_->port, life_.speed_mbit);
  const Finding finding =
      fault ? Finding{Verdict::raise, fault->cause, "PCIe at " + fault->detail} : Finding{};
  conditions_.report(Condition::pcie_degraded, finding, config_.conditions[Condition::pcie_degraded], now);
}

void PortHealth::examine_membership(const SettingsView& settings, Instant now) {
  if (!known_->present || settings.disturbed) return;
  if (life_.gid_table)
    conditions_.report(Condition::no_address,
                       judge_address(*known_, *life_.gid_table, life_.peers_have_address),
                       config_.conditions[Condition::no_address], now);
  if (const auto finding = known_->link ? judge_aggregation(*known_->link) : std::nullopt) {
    conditions_.report(Condition::left_out_of_bond, *finding, config_.conditions[Condition::left_out_of_bond],
                       now);
  } else {
    conditions_.forget(Condition::left_out_of_bond, now);
  }
}

Traits PortHealth::traits() const {
  Traits traits = life_.traits;
  const std::optional<Link>& link = known_->link;
  if (life_.gid_table && link && !link->standby) note_addresses(traits, *life_.gid_table, link->mtu);
  if (const Activity* table = recent(Source::ethtool)) note_traffic(traits, *table);
  if (known_->port.is_bond_member() && link && link->up && link->serves_bond && !link->standby)
    traits["bond"] = known_->port.aliases.front();
  return traits;
}

WayOut PortHealth::way_out() const {
  constexpr unsigned kDscpBits = 0xfc;
  constexpr unsigned kEcnCapable = 2;
  const RoutableGid* gid = life_.gid_table && known_->link ? first_of(life_.gid_table->routable) : nullptr;
  if (gid == nullptr) return {};
  const Profile* profile = whole_profile();
  std::optional<std::uint64_t> tos;
  if (const auto meant = profile == nullptr ? std::nullopt : tos_for_rdma(*profile))
    tos = static_cast<std::uint64_t>(*meant);
  for (const char* trait : {"traffic_class", "tos"}) {
    if (!tos && life_.traits.contains(trait)) tos = parse_unsigned(life_.traits.at(trait));
  }
  const std::uint32_t mtu = std::min(known_->link->mtu, gid->upper_mtu.value_or(known_->link->mtu));
  return {gid->netdev, gid->address, roce_mtu(static_cast<int>(mtu)),
          static_cast<std::uint8_t>((tos.value_or(0) & kDscpBits) | kEcnCapable)};
}

std::optional<Event> PortHealth::examine(const SettingsView& settings, bool hears_lldp, Instant now) {
  before_incident_.advance(now, totals_);
  recently_.advance(now, totals_);
  if (neighbor_ && (now >= neighbor_expires_ || !known_->present))
    last_neighbor_ = std::exchange(neighbor_, std::nullopt);
  if (hears_lldp && known_->port.ethernet_side) examine_neighbor(settings, now);
  examine_protection(settings, now);
  examine_pcie(now);
  if (known_->present && known_->port.has_own_cable())
    cable_.examine(up() == true, config_.conditions[Condition::link_degraded], conditions_, now);
  examine_membership(settings, now);
  if (settings.observation != nullptr &&
      std::exchange(life_.traits_revision, settings.revision) != settings.revision)
    note_settings(life_.traits, *settings.observation, driver_named(known_->port.driver.driver));
  if (const auto finding = known_->present ? gids_.finding(now) : std::nullopt)
    conditions_.report(Condition::gid_index_drift, *finding, config_.conditions[Condition::gid_index_drift],
                       now);
  if (known_->rule.programmable_cc) {
    if (conditions_.active(Condition::cnp_ignored)) conditions_.forget(Condition::cnp_ignored, now);
    conditions_.report(Condition::cnp_ignored, {Verdict::unknown, "", "its rule has programmable_cc"},
                       config_.conditions[Condition::cnp_ignored], now);
  }
  const bool link_is_read = stream(Source::link).trusted;
  return link_.examine(*known_,
                       {.up = up(),
                        .rdma_down = life_.rdma_active == false && link_is_read,
                        .undecided = !known_->link && !link_is_read,
                        .disturbed = settings.disturbed,
                        .down_reason = up() == false ? cable_.down_reason() : ""},
                       config_.conditions, conditions_, now);
}

std::vector<ConditionStatus> PortHealth::take_changes() {
  // So that one flapping condition does not push every other recording out.
  constexpr Duration kIncidentGap = 5min;
  std::vector<ConditionStatus> changes = conditions_.take_changes();
  for (const ConditionStatus& change : changes) {
    const auto last = last_incident_.find(change.condition);
    const bool recorded_lately = last != last_incident_.end() && change.since - last->second < kIncidentGap;
    if (!change.active || incident_ || recorded_lately) continue;
    last_incident_[change.condition] = change.since;
    incident_ = {change, before_incident_.start()};
  }
  return changes;
}

std::optional<Incident> PortHealth::take_incident(Instant now, bool early) {
  if (!incident_ || (now - incident_->trigger.since < kIncidentTail && !early)) return std::nullopt;
  return std::exchange(incident_, std::nullopt);
}

bool PortHealth::has_pending_condition() const {
  return std::ranges::any_of(conditions_.all(), &ConditionStatus::pending);
}

bool PortHealth::rdma_state_unsettled() const {
  return known_->port.rdma_side && (!known_->link || life_.rdma_active != known_->link->up);
}

bool PortHealth::counts_rdma_traffic(Source source) const {
  const auto& last = stream(source).feed.last();
  return !last || std::ranges::any_of(last->readings, [](const Reading& reading) {
    return row_of(reading.key).signal == Signal::rdma_packets;
  });
}

Evidence PortHealth::evidence_since(const Checkpoint& since, Instant now) const {
  Evidence evidence;
  Evidence of_functions;
  for (const Source source : kSampledSources) {
    const auto index = static_cast<std::size_t>(source);
    const Activity activity = totals_.at(index).since(since.totals.at(index));
    if (activity.seconds <= 0) continue;
    if (source == Source::rdma || source == Source::ethtool)
      evidence["seconds"] = std::max(evidence["seconds"], activity.seconds);
    if (source != Source::functions) {
      add_evidence(evidence, activity, life_.speed_mbit, protected_priorities(known_->profile));
      continue;
    }
    add_evidence(of_functions, activity, std::nullopt, 0);
  }
  // On an mlx5 bond, the CNPs are the bond's and the RDMA packets are its members'.
  const bool counts_packets = evidence.contains("rx_rdma_packets_per_second");
  for (const PortHealth* member : members_) {
    const Activity* seen = member->recent(Source::ethtool);
    if (counts_packets || seen == nullptr) continue;
    evidence["rx_rdma_packets_per_second"] += seen->rate(Signal::rdma_packets, Direction::rx).value_or(0);
    evidence["tx_rdma_packets_per_second"] += seen->rate(Signal::rdma_packets, Direction::tx).value_or(0);
  }
  for (const auto& [name, rate] : of_functions) evidence[name] += rate;
  const RingPoint peaks = ring_.peaks_since(std::max(since.time, now - Ring::kSpan));
  const NormalLevels normal = config_.conditions.normal_levels();
  const auto add_pauses = [&](const std::string& way, Trace trace, double level) {
    if (!std::isnan(peaks[trace])) evidence[way + "_pause_peak"] = peaks[trace];
    const auto spell = ring_.spell_since(std::min(since.time, now - 30s), trace, level);
    if (!spell) return;
    evidence[way + "_pause_span_seconds"] = spell->span;
    evidence[way + "_pause_quiet_seconds"] = spell->quiet;
  };
  add_pauses("rx", Trace::rx_pause_share, normal.rx_pause_share);
  add_pauses("tx", Trace::tx_pause_share, normal.tx_pause_share);
  return evidence;
}

void PortHealth::describe(PortSnapshot& snapshot, Instant now, Duration rates_last) const {
  constexpr Duration kPeakWindow = 1min;
  snapshot.up = known_->present ? up() : false;
  snapshot.rdma_active = life_.rdma_active;
  snapshot.speed_mbit = life_.speed_mbit;
  snapshot.reappeared = reappeared_;
  snapshot.repair_flaps = link_.repair_flaps();
  snapshot.pcie = life_.pcie;
  snapshot.latest = ring_.latest_since(now - rates_last);
  snapshot.means = ring_.means_since(now - std::max<Duration>(15s, rates_last));
  snapshot.peaks = ring_.peaks_since(now - kPeakWindow);
  snapshot.conditions = conditions_.all();
  snapshot.normal = config_.conditions.normal_levels();
  for (std::size_t way = 0; way < kWays.size(); ++way) {
    const auto storm = std::ranges::find(snapshot.conditions, kStorms.at(way), &ConditionStatus::condition);
    if (storm != snapshot.conditions.end())
      storm->sustained = life_.storms.at(way).sustained(config_.conditions[kStorms.at(way)].limit);
  }
  snapshot.neighbor = neighbor_;
  if (!neighbor_) snapshot.last_neighbor = last_neighbor_;
  snapshot.fabric = known_->rule.fabric;
  snapshot.traits = traits();
  snapshot.unprotected = life_.unprotected;
  snapshot.protection_doubt = life_.protection_doubt;
  if (const Profile* profile = whole_profile()) snapshot.class_advice = advise_traffic_class(*profile);
  for (const Source source : kSampledSources) {
    const auto& last = stream(source).feed.last();
    if (last && source != Source::functions) merge_samples(snapshot.counters, *last);
    if (last && source == Source::functions) snapshot.function_counters = *last;
    if (last && !last->raw.empty()) snapshot.raw_counters[source] = last->raw;
  }
  if (!known_->port.speaks_for_wire())
    std::erase_if(snapshot.counters.readings,
                  [](const Reading& reading) { return counts_the_wire(row_of(reading.key)); });
}

}  // namespace roced
