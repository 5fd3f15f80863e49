#include "agent/topology/topology.h"

#include <algorithm>

#include "agent/nic/observe.h"
#include "agent/topology/binding.h"
#include "agent/topology/link_groups.h"
#include "roced/text.h"

namespace roced {
namespace {

using Kind = TopologyEvent::Kind;

bool takes_the_place_of(const Port& one, const Port& other) {
  return (!one.netdev.empty() && one.netdev == other.netdev) ||
         (!one.device.name.empty() && one.device.name == other.device.name && one.number == other.number &&
          !other.is_bond_member());
}

Port port_from(const RememberedPort& remembered, const std::string& id = {}) {
  return {.id = id,
          .netdev = remembered.netdev,
          .device = {remembered.device},
          .number = remembered.number,
          .pci = remembered.pci,
          .driver = {remembered.driver},
          .aliases = remembered.aliases};
}

bool is_placeholder(const Port& port) { return port.id.starts_with("expected/"); }

bool same_devices(const Port& one, const Port& other) {
  return one.ifindex == other.ifindex && one.device.index == other.device.index &&
         one.rdma_side == other.rdma_side && one.ethernet_side == other.ethernet_side &&
         one.number == other.number && one.speaks_for_wire() == other.speaks_for_wire();
}

// Gives the losses of carrier since the last reading.
std::uint32_t set_link(KnownPort& known, const Link& link, Instant now) {
  const bool counted = known.link && known.link->carrier_losses && link.carrier_losses;
  const std::uint32_t flaps = counted ? *link.carrier_losses - *known.link->carrier_losses : 0;
  if (!known.link || known.link->up != link.up || flaps > 0) known.link_changed = now;
  known.link = link;
  // The kernel's count also covers the time before the agent started.
  known.written_off = known.written_off && !link.up;
  known.seen_up =
      known.seen_up || link.up || (link.admin_up && link.carrier_gains > 0U && !known.written_off);
  return flaps;
}

// Stands for a port that a rule spells out, until it appears.
Port placeholder_for(const Selector& match) {
  const bool names_netdev = !match.netdev.empty() && !has_wildcard(match.netdev);
  const std::string device = match.rdma_device.empty() && !names_netdev ? match.pci : match.rdma_device;
  const std::string netdev = names_netdev ? match.netdev : "";
  return {.id = printable("expected/" + netdev + "/" + (names_netdev ? "" : device)),
          .netdev = netdev,
          .device = {device},
          .pci = match.pci};
}

void mark_gone(KnownPort& known) {
  known.present = false;
  known.link.reset();
}

}  // namespace

Topology::Survey Topology::begin_discovery(Instant now, std::vector<int> more_links) {
  survey_begun_ = now;
  newer_links_.emplace();
  Survey survey{{.exclude = config_.exclude, .more_links = std::move(more_links)}, memory_};
  for (const Rule& rule : config_.ports) survey.filter.declared.push_back(rule.match);
  for (const auto& [id, remembered] : roster_) {
    if (!remembered.pci.empty() && !any_matches(config_.exclude, port_from(remembered)))
      survey.filter.remembered.insert(remembered.pci);
  }
  return survey;
}

TopologyEvents Topology::adopt(Discovered found, Instant now) {
  memory_ = std::move(found.memory);
  for (const auto& [index, link] :
       std::exchange(newer_links_, {}).value_or(decltype(newer_links_)::value_type())) {
    if (!link) found.links.erase(index);
    if (link && found.links.contains(index) && link->carrier_losses >= found.links[index].carrier_losses)
      found.links[index] = *link;
  }
  links_ = std::move(found.links);
  physical_ = std::move(found.physical);
  known_ = true;
  surveyed_ = survey_begun_;

  TopologyEvents events;
  std::set<std::string> present;
  for (Port& port : found.ports) {
    if (port.ifindex != 0 && !links_.contains(port.ifindex)) continue;  // removed meanwhile
    present.insert(port.id);
    adopt_port(std::move(port), now, events);
  }
  prune_roster(present);
  for (const std::string& id : present) remember(*ports_.at(id));
  retire_missing(present, found.lent, events);
  add_remembered(found.lent, events);
  add_expected(events);
  bind_rules(events);
  regroup(events);
  config_changed_ = false;
  return events;
}

void Topology::adopt_port(Port port, Instant now, TopologyEvents& events) {
  Entry& entry = ports_[port.id];
  const bool was_present = entry && entry->present;
  if (!entry) {
    entry = std::make_shared<KnownPort>();
    if (const auto remembered = roster_.find(port.id); remembered != roster_.end()) {
      entry->seen_up = remembered->second.seen_up;
      entry->written_off = remembered->second.written_off;
      entry->had_address = remembered->second.had_address;
    }
  }
  Port before = std::exchange(entry->port, std::move(port));
  const Port& after = entry->port;
  entry->present = true;
  if (before.ifindex != after.ifindex) entry->link.reset();
  const std::optional<Link> old_link = entry->link;
  const bool outdated = old_link && links_.at(after.ifindex).carrier_losses < old_link->carrier_losses;
  if (outdated) links_[after.ifindex] = *old_link;
  const std::uint32_t flaps = after.ifindex == 0 ? 0 : set_link(*entry, links_.at(after.ifindex), now);

  if (!was_present) {
    events.push_back({Kind::appeared, entry, std::move(before)});
  } else if (!same_devices(before, after)) {
    events.push_back({Kind::reborn, entry, std::move(before)});
  } else if (before.netdev != after.netdev || before.device.name != after.device.name) {
    events.push_back({Kind::renamed, entry, std::move(before)});
  }
  if (old_link && (flaps > 0 || old_link->up != entry->link->up))
    events.push_back({.kind = Kind::link_changed, .port = entry, .flaps = flaps});
}

// Bonds and VFs come and go by design. A netdev with no RDMA device is a port only while a rule spells it
// out.
void Topology::remember(const KnownPort& known) {
  const Port& port = known.port;
  if (port.is_bond() || port.virtual_function || port.device.name.empty()) return;
  const RememberedPort fresh{
      port.netdev,        port.aliases,  port.is_bond_member() ? port.aliases.front() : "",
      port.device.name,   port.number,   port.pci,
      port.driver.driver, known.seen_up, known.written_off,
      known.had_address};
  if (std::exchange(roster_[port.id], fresh) != fresh) roster_changed_ = true;
}

bool Topology::is_expected(const RememberedPort& remembered) const {
  const Port port = port_from(remembered);
  return !any_matches(config_.exclude, port) &&
         (remembered.seen_up || config_.rule_for(port).match != Selector{});
}

// Only a newcomer replaces a port. When a NIC is missing at boot, the next one may be given its name.
void Topology::prune_roster(const std::set<std::string>& present) {
  std::vector<const Port*> newcomers;
  for (const std::string& id : present) {
    const Port& port = ports_.at(id)->port;
    if (!roster_.contains(id) && !port.virtual_function && !port.is_bond()) newcomers.push_back(&port);
  }
  const auto is_over = [&](const auto& entry) {
    if (present.contains(entry.first)) return false;
    const Port gone = port_from(entry.second);
    const auto replaces = [&](const Port* port) {
      return takes_the_place_of(*port, gone) || (!gone.pci.empty() && port->pci == gone.pci);
    };
    return std::ranges::any_of(newcomers, replaces) || (config_.valid && !is_expected(entry.second));
  };
  if (std::erase_if(roster_, is_over) > 0) roster_changed_ = true;
}

void Topology::add_remembered(const std::set<std::string>& lent, TopologyEvents& events) {
  for (const auto& [id, remembered] : roster_) {
    if (!ports_.contains(id) && is_expected(remembered) && !lent.contains(remembered.pci)) {
      ports_[id] = std::make_shared<KnownPort>(KnownPort{.port = port_from(remembered, id),
                                                         .present = false,
                                                         .seen_up = remembered.seen_up,
                                                         .had_address = remembered.had_address});
      events.push_back({Kind::expected, ports_[id]});
    }
    if (!ports_.contains(id) || ports_.at(id)->present) continue;
    KnownPort& missing = *ports_.at(id);
    missing.rule = config_.rule_for(missing.port);
    if (observe_only_) missing.rule.mode = Mode::observe;
    missing.declared = missing.rule.match != Selector{};
    for (const auto& [index, link] : links_) {
      if (link.name == remembered.bond) missing.port.bond_index = index;
    }
  }
}

TopologyEvents Topology::write_off_losses() {
  TopologyEvents events;
  std::erase_if(ports_, [&](const auto& entry) {
    if (entry.second->present || is_placeholder(entry.second->port)) return false;
    events.push_back({Kind::forgotten, entry.second});
    return true;
  });
  roster_.clear();
  roster_changed_ = true;
  for (const auto& [id, known] : ports_) {
    if (!known->present) continue;
    known->seen_up = known->link && known->link->up;
    known->written_off = !known->seen_up;
    known->had_address = false;
    remember(*known);
  }
  add_expected(events);
  return events;
}

void Topology::retire_missing(const std::set<std::string>& present, const std::set<std::string>& lent,
                              TopologyEvents& events) {
  std::erase_if(ports_, [&](const auto& entry) {
    KnownPort& known = *entry.second;
    if (present.contains(entry.first)) return false;
    if (known.present) events.push_back({Kind::gone, entry.second});
    mark_gone(known);
    const auto remembered = roster_.find(entry.first);
    if (remembered != roster_.end() && is_expected(remembered->second) && !lent.contains(known.port.pci))
      return false;
    if (is_placeholder(known.port) && !config_changed_) return false;
    events.push_back({Kind::forgotten, entry.second});
    return true;
  });
}

void Topology::add_expected(TopologyEvents& events) {
  // A rule with lists can spell out one port in several ways, of which only one has to fit.
  std::set<std::string> found;
  for (const Rule& rule : config_.ports) {
    if (!rule.match.names_one_port()) continue;
    const Port port = placeholder_for(rule.match);
    const auto is_it = [&](const auto& entry) {
      const Port& other = entry.second->port;
      return entry.first != port.id &&
             (rule.match.matches(other) || (!port.netdev.empty() && port.netdev == other.netdev));
    };
    if (any_matches(config_.exclude, port) || std::ranges::any_of(ports_, is_it)) found.insert(port.id);
  }
  for (const Rule& rule : config_.ports) {
    if (!rule.match.names_one_port()) continue;
    const Port port = placeholder_for(rule.match);
    const bool accounted_for = found.contains(port.id);
    if (accounted_for && ports_.contains(port.id)) {
      events.push_back({Kind::forgotten, ports_.extract(port.id).mapped()});
    } else if (!accounted_for && !ports_.contains(port.id)) {
      ports_[port.id] = std::make_shared<KnownPort>(
          KnownPort{.port = port, .present = false, .declared = true, .rule = rule});
      events.push_back({Kind::expected, ports_[port.id]});
    }
  }
}

void Topology::bind_rules(TopologyEvents& events) {
  std::vector<Port> present;
  for (const auto& [id, known] : ports_) {
    if (known->present) present.push_back(known->port);
  }
  std::vector<Binding> bindings = bind_ports(config_, present, physical_);
  for (std::size_t index = 0; index < present.size(); ++index) {
    const auto& known = ports_.at(present[index].id);
    auto& [rule, profile] = bindings[index];
    if (observe_only_) rule.mode = Mode::observe;
    const bool changed = profile != known->profile || rule.mode != known->rule.mode ||
                         rule.disruptive != known->rule.disruptive || rule.lossy != known->rule.lossy ||
                         rule.empty_key != known->rule.empty_key;
    known->declared = rule.match != Selector{};
    known->rule = std::move(rule);
    if (changed)
      events.push_back({.kind = Kind::rule_changed,
                        .port = known,
                        .profile_before = std::exchange(known->profile, std::move(profile))});
  }
}

void Topology::regroup(TopologyEvents& events) {
  std::vector<PortRef> present;
  for (const auto& [id, known] : ports_) {
    if (known->present) present.push_back(known);
  }
  std::vector<LinkGroup> groups = find_link_groups(present);
  if (groups != groups_) events.push_back({Kind::regrouped});
  groups_ = std::move(groups);
}

TopologyEvents Topology::on_config_changed() {
  config_changed_ = true;
  TopologyEvents events;
  bind_rules(events);
  return events;
}

// Container hosts make and remove veths all day.
bool Topology::could_matter(const Link& link) const {
  const bool new_hardware =
      link.kind.empty() && (!strangers_.contains(link.index) || strangers_.at(link.index) != link.name);
  const bool joins_a_bond = links_.contains(link.master) && links_.at(link.master).kind == "bond";
  return new_hardware || joins_a_bond || (link.kind == "vlan" && links_.contains(link.lower)) ||
         std::ranges::any_of(config_.ports, [&](const Rule& rule) { return rule.match.netdev == link.name; });
}

Topology::News Topology::on_link_changed(const Link& link, Instant now) {
  if (newer_links_) (*newer_links_)[link.index] = link;
  const auto old = links_.find(link.index);
  if (old == links_.end()) {
    News news{.needs_discovery = could_matter(link)};
    if (link.kind.empty()) strangers_[link.index] = link.name;
    return news;
  }
  if (link.carrier_losses < old->second.carrier_losses) return {};  // older than what we have
  News news{.needs_discovery = old->second.name != link.name || old->second.master != link.master};
  old->second = link;
  for (const auto& [id, known] : ports_) {
    if (known->present && known->port.ifindex == link.index)
      news.events.push_back(
          {.kind = Kind::link_changed, .port = known, .flaps = set_link(*known, link, now)});
  }
  for (const TopologyEvent& event : news.events) remember(*event.port);
  return news;
}

Topology::News Topology::on_link_removed(const LinkRemoved& removed) {
  if (newer_links_) (*newer_links_)[removed.index].reset();
  strangers_.erase(removed.index);
  if (!links_.contains(removed.index)) return {};
  links_.erase(removed.index);
  News news{.needs_discovery = true};
  for (const auto& [id, known] : ports_) {
    if (!known->present || known->port.ifindex != removed.index) continue;
    mark_gone(*known);
    if (removed.moved && known->port.pci.empty()) roster_changed_ = roster_.erase(id) > 0 || roster_changed_;
    news.events.push_back({removed.moved ? Kind::moved_away : Kind::gone, known});
  }
  regroup(news.events);
  return news;
}

void Topology::note_address(const std::string& id) {
  KnownPort& known = *ports_.at(id);
  if (!std::exchange(known.had_address, true)) remember(known);
}

void Topology::note_active(const std::string& id) {
  KnownPort& known = *ports_.at(id);
  if (!std::exchange(known.seen_up, true)) remember(known);
}

std::optional<int> Topology::stand_in(const Port& port) const {
  if (!port.is_bond_member()) return std::nullopt;
  for (const auto& [index, link] : links()) {
    if (link.master == port.bond_index && index != port.ifindex && link.up && link.serves_bond) return index;
  }
  return std::nullopt;
}

PortRef Topology::find(const std::string& id) const {
  const auto found = ports_.find(id);
  return found == ports_.end() ? nullptr : found->second;
}

std::vector<PortRef> Topology::named(const std::string& name) const {
  std::vector<PortRef> found;
  for (const auto& [id, known] : ports_) {
    const Port& port = known->port;
    const bool by_alias = !port.is_bond() && std::ranges::count(port.aliases, name) > 0;
    if (name.empty() || by_alias || name == id || name == port.name() || name == port.device.name ||
        name == port.pci)
      found.push_back(known);
  }
  return found;
}

std::vector<PortRef> Topology::with_whole_bonds(std::vector<PortRef> named) const {
  for (std::size_t index = 0; index < named.size(); ++index) {
    // One that is gone only remembers its bond.
    if (!named[index]->present) continue;
    const Port& port = named[index]->port;
    for (const auto& [id, known] : ports_) {
      const bool other_side = known->present && port.bond_index != 0 &&
                              known->port.bond_index == port.bond_index &&
                              known->port.is_bond() != port.is_bond();
      if (other_side && std::ranges::count(named, known) == 0) named.push_back(known);
    }
  }
  return named;
}

}  // namespace roced
