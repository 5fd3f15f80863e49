#include "agent/loop/agent.h"

#include "agent/loop/auditor.h"
#include "agent/loop/control.h"
#include "agent/loop/poller.h"
#include "agent/loop/port_memory.h"
#include "agent/loop/recorder.h"
#include "agent/loop/snapshot_builder.h"
#include "roced/version.h"

namespace roced {

struct Agent::Parts {
  Parts(Environment environment, Config config, const std::function<void()>& progress)
      : node(std::move(environment), std::move(config), progress) {}

  Node node;
  Inventory inventory{node};
  Watcher watcher{node};
  Repairer repairer{node, inventory};
  Poller poller{node, inventory, watcher, repairer};
  Control control{node, repairer};
  Auditor auditor{node};
  Instant next_housekeeping;
  Instant timer = kNever;
  bool was_ready = false;
};

Agent::Agent(Environment environment, Config config)
    : parts_(std::make_unique<Parts>(std::move(environment), std::move(config), [this] { tick(); })) {}

Agent::~Agent() = default;

void Agent::start() {
  Node& node = parts_->node;
  node.journal.record(
      {.kind = "start", .message = std::string("roced ") + kVersion + ", configuration " + node.config.hash});
  tick();
}

void Agent::reload(Config config) {
  Node& node = parts_->node;
  node.config = std::move(config);
  node.last_reload_ok = true;
  node.budget.set_share(node.config.read_budget);
  node.journal.record({.kind = "config_loaded", .message = "configuration " + node.config.hash});
  parts_->inventory.config_changed();
  parts_->auditor.run_soon();
  tick();
}

void Agent::reject_reload(const std::string& reason) {
  parts_->node.last_reload_ok = false;
  parts_->node.journal.record({.kind = "config_rejected", .message = reason});
  tick();
}

void Agent::on_events(const std::vector<HostEvent>& events) {
  for (const HostEvent& event : events) parts_->inventory.on_event(event);
  tick();
}

void Agent::handle(std::string_view request, const Caller& caller) {
  parts_->control.handle(request, caller);
  tick();
}

void Agent::stop() {
  Node& node = parts_->node;
  node.stopping = true;
  for (const auto& [id, port] : node.ports) {
    parts_->repairer.call_off(*port);
    record_incident(node, *port);
  }
  node.journal.record({.kind = "stop"});
  tick();
}

Snapshot Agent::snapshot() const { return snapshot_node(parts_->node); }
const Config& Agent::config() const { return parts_->node.config; }
bool Agent::ready() const { return parts_->was_ready || parts_->node.ready(); }

bool Agent::stopped() const {
  const Node& node = parts_->node;
  return node.journal.drained() &&
         std::ranges::none_of(node.ports, [](const auto& entry) { return entry.second->repair.has_value(); });
}

void Agent::keep_house() {
  Node& node = parts_->node;
  expire_freezes(node);
  for (const auto& [id, port] : node.ports) {
    parts_->watcher.examine_state(*port);
    record_incident(node, *port);
  }
  parts_->repairer.review();
  if (parts_->was_ready) parts_->auditor.tick();
}

// Every part gets a turn after anything has happened, so none needs to know what the others wait for.
void Agent::tick() {
  Parts& parts = *parts_;
  const Instant now = parts.node.now();
  const bool became_ready = !parts.was_ready && parts.node.ready();
  parts.was_ready = parts.was_ready || became_ready;
  if (now >= parts.next_housekeeping || became_ready) {
    // On the same grid as sampling, to share its wake-up.
    const Duration period = std::clamp<Duration>(parts.node.config.counter_interval, 100ms, 5s);
    parts.next_housekeeping = Instant(now.time_since_epoch() / period * period + period);
    keep_house();
  }
  Instant wake = std::min(parts.next_housekeeping, parts.repairer.tick());
  for (const auto& [id, port] : parts.node.ports) record_conditions(parts.node, *port);
  wake = std::min(wake, parts.node.journal.tick());
  wake = std::min(wake, parts.control.tick());
  wake = std::min(wake, parts.poller.tick());
  if (std::exchange(parts.timer, wake) == wake) return;
  parts.node.env.runtime.wake_at(wake, [this] {
    parts_->timer = kNever;
    tick();
  });
}

}  // namespace roced
