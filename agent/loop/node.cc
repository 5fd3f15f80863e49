#include "agent/loop/node.h"

#include <algorithm>

namespace roced {

Node::Node(Environment environment, Config initial, const std::function<void()>& progress)
    : env(std::move(environment)),
      config(std::move(initial)),
      on_progress(progress),
      journal(env.runtime, env.storage, env.boot_id, env.writer == nullptr, progress) {
  budget.set_share(config.read_budget);
  discovery.due = now();
}

bool Node::has_source(const PortState& port, Source source) const {
  if (!port.present) return false;
  switch (source) {
    case Source::rdma:
      return port.port.rdma_side;
    case Source::ethtool:
      return port.port.ethernet_side && !env.files_only;
    case Source::pcie:
      return !port.port.pci.empty() && !port.port.is_bond() && !port.port.virtual_function;
    case Source::settings:
      return !port.profile.empty() || port.neighbor || !port.order.expired();
    case Source::link:
      break;
  }
  return true;
}

bool Node::stale(const SourceState& source, bool takes_rtnl) const {
  const Instant time = now();
  if (source.failing) return true;
  if (source.in_flight_since) return time - *source.in_flight_since >= config.read_timeout;
  // Waiting for the read budget is not stale. Waiting behind a hung read, or being left alone after one, is.
  return takes_rtnl && time >= source.due && (rtnl_stuck() || time < source.left_alone_until);
}

bool Node::stale(const PortState& port, Source source) const {
  return stale(port.source(source), takes_rtnl(source));
}

bool Node::ready() const {
  if (!discovery.tried) return stale(discovery, true);
  return std::ranges::all_of(ports, [&](const auto& entry) {
    for (std::size_t index = 0; index < kSourceNames.size(); ++index) {
      const auto source = static_cast<Source>(index);
      if (has_source(*entry.second, source) && !entry.second->source(source).tried &&
          !stale(*entry.second, source))
        return false;
    }
    return true;
  });
}

const PortMemory& Node::memory_of(const PortState& port) const {
  static const PortMemory nothing;
  const auto found = journal.memory().ports.find(port.port.id);
  return found == journal.memory().ports.end() ? nothing : found->second;
}

std::optional<Freeze> Node::freeze_of(const PortState& port) const {
  if (memory_of(port).freeze) return memory_of(port).freeze;
  for (const PortHandle& peer : bond_peers(port)) {
    if (port.port.is_bond() && memory_of(*peer).freeze) return memory_of(*peer).freeze;
  }
  return journal.memory().freeze;
}

std::optional<Duration> Node::rollout_in(const PortState& port) const {
  const auto due = memory_of(port).rollout_due;
  return due && *due > now() ? std::optional(*due - now()) : std::nullopt;
}

std::vector<PortHandle> Node::bond_peers(const PortState& port) const {
  std::vector<PortHandle> peers;
  if (port.port.bond_index == 0) return peers;
  for (const auto& [id, other] : ports) {
    if (other->present && other->port.bond_index == port.port.bond_index &&
        other->port.is_bond() != port.port.is_bond()) {
      peers.push_back(other);
    }
  }
  return peers;
}

std::vector<PortHandle> Node::with_whole_bonds(std::vector<PortHandle> named) const {
  for (std::size_t index = 0; index < named.size(); ++index) {
    for (const PortHandle& peer : bond_peers(*named[index])) {
      if (std::ranges::count(named, peer) == 0) named.push_back(peer);
    }
  }
  return named;
}

std::vector<PortHandle> Node::ports_named(const std::string& name) const {
  std::vector<PortHandle> found;
  for (const auto& [id, state] : ports) {
    const Port& port = state->port;
    const bool by_alias = !port.is_bond() && std::ranges::count(port.aliases, name) > 0;
    if (name.empty() || by_alias || name == id || name == port.name() || name == port.device.name ||
        name == port.pci) {
      found.push_back(state);
    }
  }
  return found;
}

}  // namespace roced
