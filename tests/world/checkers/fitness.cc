// Whether the verdict that a scheduler gets fits the state of the host.
#include "tests/world/checker.h"

namespace roced::test {
namespace {

// A port that the agent has seen working, and that has been dead for long, leaves the node anything but fit.
class DeadPorts : public Checker {
 public:
  using Checker::Checker;

  void glance() override {
    // Longer than the agent waits for a link that its own write took down.
    constexpr Duration kLong = 90s;
    const bool bond_works = std::ranges::any_of(
        scene.rig.host.nics(), [](const sim::Nic& nic) { return nic.master != 0 && nic.carrier; });
    for (const sim::Nic& nic : scene.rig.host.nics()) {
      if (nic.parent != nullptr) continue;
      Life& life = lives_[&nic];
      if (nic.carrier || (scene.history.is_bonded(nic) && bond_works)) life.served = scene.now();
      // It may have had carrier between two glances.
      life.served = std::max(life.served, nic.carrier_since);
      if (nic.carrier && could_be_remembered(nic)) life.seen = scene.now();
      const bool is_owed = life.seen > scene.people.lost_state && scene.now() - life.served > kLong;
      if (!is_owed || !scene.rig.running() || scene.now() < life.next_look) continue;
      life.next_look = scene.now() + 20s;
      ++scene.report.tally["verdict on a dead port"];
      if (scene.rig.agent().snapshot().fitness.verdict == Fitness::Verdict::fit)
        scene.violation("fit with a dead port", nic.netdev);
    }
  }

 private:
  struct Life {
    Instant seen;
    Instant served;
    Instant next_look;
  };

  [[nodiscard]] bool could_be_remembered(const sim::Nic& nic) const {
    return scene.rig.running() && nic.last_reads.statistics >
                                      std::max({scene.people.started, nic.carrier_since, scene.rewired}) + 1s;
  }

  std::map<const sim::Nic*, Life> lives_;
};

// No port of this world pauses its switch for as much as half of the time.
class Bursts : public Checker {
 public:
  using Checker::Checker;

  void glance() override {
    const auto pauses = [](const sim::Nic& nic) { return nic.load.tx_pause_share > 0; };
    if (!scene.rig.running() || std::ranges::none_of(scene.rig.host.nics(), pauses)) return;
    ++scene.report.tally["verdict during bursts"];
    for (const NodeFault& fault : scene.rig.agent().snapshot().fitness.faults) {
      if (fault.reason == "pfc_storm_source") scene.violation("drained for bursts", fault.netdev);
    }
  }
};

}  // namespace

void add_fitness_checkers(Checkers& checkers, const Scene& scene) {
  checkers.push_back(std::make_unique<DeadPorts>(scene));
  checkers.push_back(std::make_unique<Bursts>(scene));
}

}  // namespace roced::test
