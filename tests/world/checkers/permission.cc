// Whether the agent was allowed to write at all.

#include "tests/world/checker.h"

namespace roced::test {
namespace {

class FreezeAndMode : public Checker {
 public:
  using Checker::Checker;

  void on_write(const SeenWrite& write) override {
    // A write that was already on its way to the driver cannot be taken back.
    if (!write.first || scene.people.acted >= write.began || write.purpose == "rollback") return;
    if (scene.people.frozen(write.nic)) scene.violation("freeze", write);
    if (scene.people.rule().mode == Mode::observe) scene.violation("observe", write);
  }
};

class FirmwareDcbx : public Checker {
 public:
  using Checker::Checker;

  void on_write(const SeenWrite& write) override {
    const bool is_dcb =
        write.record.control > sim::Control::dcbx && write.record.control <= sim::Control::pfc;
    const bool firmware_owns = (write.record.before.dcb.mode.value_or(0) & dcb::kHostManaged) == 0;
    if (is_dcb && firmware_owns && scene.rival_wrote < write.began - 5s)
      scene.violation("firmware DCBX", write);
  }
};

class Rollout : public Checker {
 public:
  using Checker::Checker;

  void on_write(const SeenWrite& write) override {
    constexpr Duration kDelay = 150s;  // the rig draws half of the default spread
    if (write.purpose == "rollback") rolled_back_[&write.nic] = write.began;
    const auto began = scene.people.rollout_began;
    if (!began || write.began <= *began || write.began >= *began + kDelay) return;
    const bool is_ordered = scene.people.acted >= write.began ||
                            !std::ranges::all_of(orders_for(scene, write.nic), &Operator::Order::after_job);
    if (write.purpose != "repair" && (write.purpose != "apply" || is_ordered)) return;
    if (scene.rewired > write.began - 15s) return;
    // A first rollout ends once the port matches, and what drifts after that is repaired as usual.
    const Instant drifted = std::max({scene.rival_wrote, scene.rewired, rolled_back_[&write.nic]});
    if (scene.people.rollout_is_first && drifted >= *began) return;
    if (scene.history.used_by(write.nic, write.began - 15s) &&
        !scene.history.was_down(write.nic, write.began - 5s, write.began))
      scene.violation("rollout", write);
  }

 private:
  std::map<const sim::Nic*, Instant> rolled_back_;
};

// A write that killed a NIC is not made again.
class FatalWrites : public Checker {
 public:
  using Checker::Checker;

  void on_write(const SeenWrite& write) override {
    // A reboot reloads the driver, and the death that was due does not come.
    std::erase_if(deaths_, [&](const auto& entry) {
      return entry.second.written < scene.people.rebooted && scene.people.rebooted < entry.second.died;
    });
    const auto death = deaths_.find(write.setting);
    if (death != deaths_.end() && write.first && write.began > death->second.died &&
        std::max(scene.people.thawed, scene.people.lost_state) < death->second.written) {
      scene.violation("fatal write", write);
    }
    if (!write.record.fatal) return;
    ++scene.report.tally["fatal write"];
    deaths_[write.setting] = {write.began, scene.now() + write.nic.faults.dies_after};
  }

 private:
  struct Death {
    Instant written;
    Instant died;
  };
  std::map<std::string, Death> deaths_;
};

}  // namespace

void add_permission_checkers(Checkers& checkers, const Scene& scene) {
  checkers.push_back(std::make_unique<FreezeAndMode>(scene));
  checkers.push_back(std::make_unique<FirmwareDcbx>(scene));
  checkers.push_back(std::make_unique<Rollout>(scene));
  checkers.push_back(std::make_unique<FatalWrites>(scene));
}

}  // namespace roced::test
