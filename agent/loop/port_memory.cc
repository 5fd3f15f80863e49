#include "agent/loop/port_memory.h"

#include <fmt/core.h>

#include "roced/text.h"

namespace roced {
namespace {

// Of what would be written, so that going from observe to enforce counts as a change.
std::string hash_enforced(const PortState& port) {
  if (port.rule.mode != Mode::enforce || port.profile.empty()) return "observe";
  std::string text = std::to_string(static_cast<int>(port.rule.disruptive));
  for (const auto& [name, value] : port.profile) {
    text += name;
    for (const auto& [entry, number] : value) text += fmt::format(" {}={}", entry, number);
  }
  return fmt::format("{:016x}", stable_hash(text));
}

}  // namespace

void reconcile_memory(Node& node, PortState& port, const Profile& previous) {
  const bool remembered = node.journal.memory().ports.contains(port.port.id);
  // Netdevs with no PCI address can come and go without end, and each would be remembered for ever.
  const bool worth_remembering =
      port.port.configurable() && (!port.port.pci.empty() || !port.profile.empty());
  if (!remembered && !worth_remembering) return;
  PortMemory& memory = node.memory_of(port);
  if (memory.used_ifindex != 0 && memory.used_ifindex == port.port.ifindex) port.usage.mark_used();

  // Settings lost to a driver reload are not the work of a rival.
  const std::string incarnation =
      fmt::format("{}/{}", port.port.ifindex, port.port.device.index.value_or(UINT32_MAX));
  if (std::exchange(memory.incarnation, incarnation) != incarnation) {
    memory.budgets.clear();
    memory.failed_undo.clear();
    memory.awaits_carrier = false;
    node.journal.memory_changed();
  }
  // A bad file says nothing about which profile is wanted.
  const std::string hash = hash_enforced(port);
  if (!node.config.valid || memory.profile_hash == hash) return;
  // Nor is a value that the operator has changed.
  std::erase_if(memory.budgets, [&](const auto& entry) {
    const auto wanted = port.profile.find(entry.first);
    const auto before = previous.find(entry.first);
    return wanted == port.profile.end() || (before != previous.end() && before->second != wanted->second);
  });
  memory.rollout_due.reset();
  if (!memory.profile_hash.empty() && hash != "observe") {
    const Duration delay = from_seconds(to_seconds(node.config.rollout_spread) * node.env.rollout_draw);
    memory.rollout_due = node.now() + delay;
    node.journal.record(
        port.event("profile_changed", "while the port is in use, it is due in " + format_duration(delay)));
  }
  memory.profile_hash = hash;
  node.journal.memory_changed();
}

void expire_freezes(Node& node) {
  const auto expire = [&](std::optional<Freeze>& freeze, const std::string& port_id) {
    if (!freeze || !freeze->until || node.env.runtime.wall_time() < *freeze->until) return;
    const auto port = node.ports.find(port_id);
    node.journal.record({.kind = "thaw",
                         .netdev = port == node.ports.end() ? "" : port->second->port.name(),
                         .port_id = port_id,
                         .message = "the freeze expired: " + freeze->reason});
    freeze.reset();
    node.journal.memory_changed();
  };
  expire(node.journal.memory().freeze, "");
  for (auto& [id, memory] : node.journal.memory().ports) expire(memory.freeze, id);
}

}  // namespace roced
