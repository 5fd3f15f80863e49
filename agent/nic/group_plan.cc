#include "agent/nic/group_plan.h"

#include <algorithm>

#include "agent/nic/cover.h"
#include "agent/nic/plan.h"
#include "agent/nic/setting.h"

namespace roced {
namespace {

const Driver& driver_of(const PortPlan& part) { return driver_named(part.port->driver.driver); }

// A bond with one RDMA device is one port to its users, so neither side goes ahead without the other.
bool waits_for(const Port& one, const Port& other) {
  return rides_on(one, other) || (other.is_bond() && rides_on(other, one) && !one.rdma_side);
}

void plan_port(PortPlan& part, bool rider_moves_traffic) {
  part.plan = part.observation == nullptr
                  ? Plan{}
                  : make_plan(*part.targets, *part.observation, driver_of(part), rider_moves_traffic);
  for (Change& change : part.plan.changes)
    change.disruptive = change.disruptive || part.learnt_to_disturb.contains(change.setting);
}

// The wire's settings protect the traffic, and the ToS of each device on it decides where that goes.
void guard_cover(PortPlan& wire, PortPlan& device) {
  const std::vector<PortPlan*> parts = &wire == &device ? std::vector{&wire} : std::vector{&wire, &device};
  const auto is_protective = [](const PortPlan* part) {
    return std::ranges::any_of(part->plan.changes, &Change::protective);
  };
  if (wire.observation == nullptr || std::ranges::none_of(parts, is_protective)) return;

  Carriage carriage{driver_of(wire), wire.observation->readable(), *wire.targets, wire.plan.changes,
                    wire.seen_on};
  if (&wire != &device) {
    const auto is_of_device = [](const std::string& name) {
      return find_setting(name)->owner() == Owner::rdma;
    };
    std::erase_if(carriage.actual, [&](const auto& entry) { return is_of_device(entry.first); });
    std::erase_if(carriage.changes, [&](const Change& change) { return is_of_device(change.setting); });
    if (device.observation != nullptr) carriage.actual.merge(device.observation->readable());
    std::ranges::copy(device.plan.changes, std::back_inserter(carriage.changes));
  }
  for (const PortPlan* part : parts) {
    if (const auto found = part->default_classes.find(device.port->id); found != part->default_classes.end())
      carriage.actual.insert(found->second.begin(), found->second.end());
  }

  const CoverVerdict verdict = judge_cover(std::move(carriage));
  for (PortPlan* part : parts) {
    for (Change& change : part->plan.changes) {
      if (change.protective() && change.exposure.empty() && !part->lossy) change.exposure = verdict.lost;
      change.disruptive = change.disruptive || (change.phase == Phase::move && verdict.has_gap);
    }
  }
}

// What keeps this port's protection from being as planned; empty when nothing does.
std::string obstacle_to_protection(const PortPlan& part) {
  if (!part.facts.unreadable.empty()) return part.facts.unreadable + " of " + part.port->name();
  for (const Change& change : part.plan.changes) {
    if (change.holds_the_others()) return change.setting + " of " + part.port->name();
  }
  return {};
}

void hold_with_peers(std::span<PortPlan> group) {
  for (const PortPlan& held : group) {
    const std::string obstacle = obstacle_to_protection(held);
    for (PortPlan& part : group) {
      if (obstacle.empty() || !waits_for(*part.port, *held.port)) continue;
      for (Change& change : part.plan.changes) {
        if (change.protective() && !change.hold)
          change.hold = {HoldReason::bond_peer,
                         "it is only safe together with " + obstacle + ", which must wait"};
      }
    }
  }
}

}  // namespace

bool rides_on(const Port& rider, const Port& carrier) {
  if (&rider == &carrier || !carrier.ethernet_side || carrier.virtual_function) return false;
  if (rider.virtual_function) return rider.parent_pci == carrier.pci || carrier.is_twin_of(rider.parent_pci);
  if (carrier.is_twin_of(rider.pci)) return true;
  if (rider.is_bond()) return carrier.bond_index == rider.bond_index;
  return !rider.ethernet_side && rider.ifindex == carrier.ifindex;
}

void plan_group(std::span<PortPlan> group) {
  for (PortPlan& part : group) plan_port(part, false);
  for (PortPlan& carrier : group) {
    const bool rider_moves_traffic = std::ranges::any_of(group, [&](const PortPlan& rider) {
      return rides_on(*rider.port, *carrier.port) &&
             std::ranges::count(rider.plan.changes, Phase::move, &Change::phase) > 0;
    });
    if (rider_moves_traffic) plan_port(carrier, true);
  }
  for (PortPlan& wire : group) {
    for (PortPlan& device : group) {
      const bool is_own = &device == &wire && wire.port->ethernet_side && !wire.port->shares_rdma_device();
      if (is_own || (device.port->rdma_side && rides_on(*device.port, *wire.port))) guard_cover(wire, device);
    }
  }
}

void gate_group(std::span<PortPlan> group) {
  for (PortPlan& part : group) apply_gate(part.plan, part.facts, driver_of(part));
  // Twice, since a member's hold reaches the other members through their bond.
  for (int round = 0; round < 2 && group.size() > 1; ++round) hold_with_peers(group);
  for (PortPlan& part : group) {
    if (part.facts.fresh || part.facts.other_repair.empty()) continue;
    for (Change& change : part.plan.changes) {
      if (!change.hold) change.hold = {HoldReason::queued, "waiting for " + part.facts.other_repair};
    }
  }
}

// Each port's own order is kept. Among ports the earliest phase goes first, so that all of them prepare
// before any moves traffic. Then comes a bond's standby member, and last whatever rides on the others.
std::vector<PlannedWrite> order_of_writes(std::span<const PortPlan> group) {
  std::vector<std::tuple<Phase, int, std::size_t, const Change*>> ranked;
  for (std::size_t port = 0; port < group.size(); ++port) {
    const PortPlan& part = group[port];
    const bool rides = !part.port->ethernet_side || part.port->virtual_function;
    const int rank = part.standby ? 0 : rides ? 2 : 1;
    Phase reached = Phase::independent;
    for (const Change& change : part.plan.changes) {
      if (change.hold) continue;
      reached = std::max(reached, change.phase);
      ranked.emplace_back(reached, rank, port, &change);
    }
  }
  std::ranges::sort(ranked);
  std::vector<PlannedWrite> order;
  order.reserve(ranked.size());
  for (const auto& [phase, rank, port, change] : ranked) order.push_back({port, change});
  return order;
}

}  // namespace roced
