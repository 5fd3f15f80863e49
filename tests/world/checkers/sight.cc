// Whether the agent keeps reading, at what cost, and whether it admits it when it does not.

#include <fmt/core.h>

#include <algorithm>

#include "agent/control/publish.h"
#include "tests/world/checker.h"

namespace roced::test {
namespace {

Instant table_seen(const Scene& scene, const sim::Nic& nic) {
  return std::max({nic.last_reads.statistics, nic.loaded, scene.people.started, scene.people.reconfigured});
}

// While its MAC counters are read, a NIC's table may be 8 s older than an interval.
Instant last_seen(const Scene& scene, const sim::Nic& nic) {
  return std::clamp<Instant>(nic.last_reads.mac, table_seen(scene, nic), table_seen(scene, nic) + 8s);
}

bool is_watched(const Scene& scene, const sim::Nic& nic) {
  return scene.rig.running() && nic.present && nic.parent == nullptr;
}

// The host knows when it was last read. If that is long ago, the metrics must say so.
class NeverBlindInSilence : public Checker {
 public:
  using Checker::Checker;

  void glance() override {
    const Duration limit =
        3 * scene.people.config().counter_interval + scene.people.config().read_timeout + 3s;
    std::optional<Snapshot> published;
    for (const sim::Nic& nic : scene.rig.host.nics()) {
      const Duration age = scene.now() - std::max(last_seen(scene, nic), scene.rewired);
      if (!is_watched(scene, nic) || age <= limit) continue;
      ++scene.report.tally["glance at a port that is not being read"];
      if (!published) published = scene.rig.agent().snapshot();
      if (!admits_blindness(*published, nic))
        scene.violation("blind in silence",
                        fmt::format("{} was last read {:.1f} s ago: {}", nic.netdev, to_seconds(age),
                                    dump_json(api::encode(publish(*published)))));
    }
  }

 private:
  [[nodiscard]] bool admits_blindness(const Snapshot& published, const sim::Nic& nic) const {
    // An agent that crashed may have read in the very instant in which this one started.
    const bool never_read = nic.last_reads.statistics <= scene.people.started ||
                            nic.last_reads.statistics < std::max(table_seen(scene, nic), scene.rewired);
    for (const PortSnapshot& port : published.ports) {
      if (port.port.ifindex != nic.ifindex ||
          std::ranges::count(port.sources, Source::ethtool, &SourceStatus::source) == 0)
        continue;
      return (never_read && !published.ready) ||
             std::ranges::any_of(port.sources, [](const SourceStatus& source) {
               return source.stale && (source.source == Source::ethtool || source.source == Source::mac);
             });
    }
    const auto called_missing = [&](const PortSnapshot& port) {
      return port.port.pci == nic.pci && !port.present;
    };
    return published.discovery_stale || !published.ready ||
           std::ranges::any_of(published.ports, called_missing);
  }
};

// Whatever the other NICs and programs do, a healthy NIC is read within two seconds of RTNL being free.
class NoStarvation : public Checker {
 public:
  using Checker::Checker;

  void glance() override {
    const Duration free_time = scene.rig.host.rtnl_free_time();
    for (const sim::Nic& nic : scene.rig.host.nics()) {
      Watch& watch = watches_[&nic];
      const sim::Faults& faults = nic.faults;
      // A NIC that misbehaved is left alone for up to a quarter of an hour.
      if (faults.call_time > 1ms || faults.statistics_errno != 0 || faults.mac_errno != 0 ||
          faults.hung_until > scene.now() - 10s)
        watch.suspect_until = scene.now() + 20min;
      if (!is_watched(scene, nic) || watch.seen != last_seen(scene, nic) ||
          scene.now() < watch.suspect_until) {
        watch.seen = last_seen(scene, nic);
        watch.free_time = free_time;
      } else if (free_time - watch.free_time > scene.people.config().counter_interval + 2s) {
        scene.violation("starved", nic.netdev + " is healthy, and is not being read");
      }
    }
  }

 private:
  struct Watch {
    Instant seen;
    Duration free_time{};
    Instant suspect_until;
  };
  std::map<const sim::Nic*, Watch> watches_;
};

// By the host's own count, over each stretch of five minutes that has no write, restart or hang.
class ReadBudget : public Checker {
 public:
  using Checker::Checker;

  void on_write(const SeenWrite& /*write*/) override { start_again(); }

  void glance() override {
    for (const sim::Nic& nic : scene.rig.host.nics()) {
      if (nic.faults.hung_until > since_) start_again();
      // A read that has begun runs to its end, and each source may be one ahead.
      slowest_[&nic] = std::max(slowest_[&nic], nic.wire().faults.call_time);
    }
    if (std::max({scene.people.acted, scene.rewired}) > since_) start_again();
    if (scene.now() - since_ < 5min) return;
    Duration allowed = (scene.now() - since_ + 20s) / 20;
    for (const auto& [nic, call_time] : slowest_) allowed += 12 * call_time;
    const Duration held = scene.rig.host.rtnl_held_by_callers() - held_before_;
    if (held > allowed / 3) ++scene.report.tally["stretch of costly reads"];
    if (held > allowed)
      scene.violation("read budget",
                      fmt::format("RTNL was held for {:.1f} s in five minutes", to_seconds(held)));
    start_again();
  }

 private:
  void start_again() {
    since_ = scene.now();
    held_before_ = scene.rig.host.rtnl_held_by_callers();
    slowest_.clear();
  }

  Instant since_;
  Duration held_before_{};
  std::map<const sim::Nic*, Duration> slowest_;
};

}  // namespace

void add_sight_checkers(Checkers& checkers, const Scene& scene) {
  checkers.push_back(std::make_unique<NeverBlindInSilence>(scene));
  checkers.push_back(std::make_unique<NoStarvation>(scene));
  checkers.push_back(std::make_unique<ReadBudget>(scene));
}

}  // namespace roced::test
