// Whether a write hurt traffic.

#include <algorithm>
#include <set>

#include "roced/profile_facts.h"
#include "tests/world/checker.h"

namespace roced::test {
namespace {

constexpr Duration kEvidenceLasts = 2s;

bool is_busy(const Scene& scene, const SeenWrite& write) {
  constexpr double kIdleBytes = 8e6;  // twice the default floor, over the default period
  const Nics nics = scene.history.sharers(write.nic);
  const Instant proved = write.began - kEvidenceLasts;
  if (scene.history.connected_since(nics, proved)) return true;
  // After a job, only what is still flowing counts.
  if (std::ranges::any_of(orders_for(scene, write.nic), &Operator::Order::after_job))
    return std::min(scene.history.bytes(nics, proved - 100ms, proved),
                    scene.history.bytes(nics, proved, proved + 100ms)) > kIdleBytes;
  return scene.history.bytes(nics, write.began - 29s, proved) > kIdleBytes;
}

bool is_ordered(const Scene& scene, const SeenWrite& write) {
  const bool must_be_named =
      scene.people.rule().disruptive == Disruptive::manual || !scene.people.config().valid;
  return std::ranges::any_of(orders_for(scene, write.nic), [&](const Operator::Order& order) {
    return order.allow_disruptive && (order.nic != nullptr || !must_be_named);
  });
}

// Only an idle port is disturbed, on evidence that is at most two seconds old, unless someone said otherwise.
class Idleness : public Checker {
 public:
  using Checker::Checker;

  void on_write(const SeenWrite& write) override {
    if (write.record.disturbed && !is_first_surprise(write) && judged_ != write.began) judge(write);
    const std::set<std::string> known_to_disturb = {"mtu", "pfc.priorities", "dscp", "trust"};
    if (write.record.disturbed || known_to_disturb.contains(write.setting)) disturbed_ = scene.now();
  }

 private:
  // Nobody could know until it has happened once, with nothing else to blame.
  bool is_first_surprise(const SeenWrite& write) {
    if (!write.record.surprise) return false;
    const std::pair lesson(std::string(write.nic.driver()), write.setting);
    const auto taught = taught_.find(lesson);
    if (taught != taught_.end() && taught->second < write.began &&
        scene.people.lost_state < taught->second - 3s &&
        (scene.people.started < taught->second - 3s || scene.people.started > taught->second)) {
      return false;
    }
    if (write.record.had_carrier && scene.now() - std::max(disturbed_, scene.rewired) > 70s) {
      taught_[lesson] = scene.now() + 2s;
      ++scene.report.tally["harmless write that flaps"];
    }
    return true;
  }

  void judge(const SeenWrite& write) {
    judged_ = write.began;
    ++scene.report.tally["disruptive write"];
    if (scene.people.acted >= write.began) return;
    // A DSCP entry disturbs only an empty table, and no check can see it being emptied after the last read.
    if (write.setting == "dscp" && write.nic.is_nvidia() &&
        write.nic.last_reads.dcb > write.began - kEvidenceLasts &&
        scene.rival_wrote > write.nic.last_reads.dcb)
      return;
    const bool ordered = is_ordered(scene, write);
    const Disruptive policy = scene.people.rule().disruptive;
    if (!ordered && (policy == Disruptive::never || policy == Disruptive::manual))
      scene.violation("never", write);
    if ((ordered || policy == Disruptive::always) && write.purpose != "undo") return;
    if (scene.history.was_down(write.nic, write.began - 4900ms, write.began) ||
        scene.rewired > write.began - kEvidenceLasts)
      return;
    if (is_busy(scene, write)) scene.violation("busy", write);
    for (const sim::Nic* nic : scene.history.sharers(write.nic)) {
      const bool counts_wire = nic->parent == nullptr || nic == &write.nic;
      const Instant read = std::max(nic->last_reads.statistics, nic->wire().last_reads.statistics);
      if (counts_wire && !nic->netdev.empty() && read < write.began - kEvidenceLasts)
        scene.violation("old evidence", write);
    }
  }

  std::map<std::pair<std::string, std::string>, Instant> taught_;
  Instant disturbed_;
  Instant judged_;
};

class LastMember : public Checker {
 public:
  using Checker::Checker;

  void on_write(const SeenWrite& write) override {
    const sim::Nic& nic = write.nic;
    if (!write.record.disturbed || write.record.surprise || !write.record.had_carrier || nic.master == 0)
      return;
    if (scene.rewired > write.began - kEvidenceLasts || !is_busy(scene, write)) return;
    ++scene.report.tally["disruptive write in a busy bond"];
    const bool has_stand_in = std::ranges::any_of(scene.rig.host.nics(), [&](const sim::Nic& other) {
      const bool failed_meanwhile = other.carrier_since > write.began - kEvidenceLasts &&
                                    other.flapping_until < write.began - kEvidenceLasts;
      const bool flapped_by_rival = scene.rival_wrote > write.began - kEvidenceLasts;
      return &other != &nic && other.master != 0 &&
             (scene.rig.host.serves_bond(other) || failed_meanwhile || flapped_by_rival);
    });
    if (!has_stand_in) scene.violation("last member", write);
  }
};

// Traffic that was lossless, or had ECN, still has after each message. A gap on the way to a protected end is
// a disturbance, and needs what any other does.
class Protection : public Checker {
 public:
  using Checker::Checker;

  void on_write(const SeenWrite& write) override {
    if (write.first) at_start_[&write.nic] = write.record.before;
    // An undo or a rollback goes back to what was there.
    if (write.purpose == "undo" || write.purpose == "rollback" || scene.people.acted >= write.began) return;
    for (sim::Nic& written : scene.rig.host.nics()) {
      if (&written != &write.nic) continue;
      for (const sim::Nic& nic : scene.rig.host.nics()) {
        if ((&nic == &written || nic.lag_owner == &written) && nic.parent == nullptr)
          compare(nic, written, write);
      }
    }
  }

 private:
  // No check can see a change that came after the last read.
  [[nodiscard]] bool was_knowable(const sim::Nic& nic, const SeenWrite& write) const {
    const sim::Nic& device = nic.lag_owner == nullptr ? nic : *nic.lag_owner;
    const Instant read =
        std::max(write.began - 5s, std::min({nic.last_reads.dcb, device.last_reads.tos, write.began}));
    return scene.rival_wrote < read && scene.rewired < write.began - 5s;
  }

  // By the profile's text, and the ToS that the NIC has where it states none.
  [[nodiscard]] bool ends_lossless(int tos) const {
    const Profile profile = scene.people.config().profile_for(scene.people.rule());
    const auto priority = priority_of_dscp(profile, data_dscp(profile).value_or(tos / 4));
    return !priority || has_priority(scalar_of(profile, "pfc.priorities").value_or(0), *priority);
  }

  void compare(const sim::Nic& nic, sim::Nic& written, const SeenWrite& write) {
    const bool is_loaded = nic.carrier && nic.load.rx_bits > 0;
    if (is_loaded) ++scene.report.tally["write under load"];
    const bool lossless = nic.lossless();
    const bool has_ecn = nic.has_ecn();
    sim::NicSettings after = std::exchange(written.settings, write.record.before);
    const bool ends_pfc = nic.lossless() && !lossless;
    const bool ends_ecn = nic.has_ecn() && !has_ecn;
    // Between two messages of one write, traffic can pass through a priority that happens to be protected.
    written.settings = at_start_.at(&written);
    const bool lessened = (ends_pfc && nic.lossless()) || (ends_ecn && nic.has_ecn());
    written.settings = std::move(after);
    if (!lessened || !was_knowable(nic, write)) return;

    // With no default ToS anywhere, each job chooses its class, which the simulated ones do not.
    const int tos = (nic.lag_owner == nullptr ? nic : *nic.lag_owner).settings.tos;
    if (tos == 0 && !data_tos(scene.people.config().profile_for(scene.people.rule()))) return;
    if (!lossless && !ends_lossless(tos)) scene.violation("left unprotected", write);
    ++scene.report.tally["gap in protection"];
    // Only these drivers cannot remap a DSCP without a gap, and none can make room for a ToS that it has no
    // entry for.
    const bool is_unavoidable =
        write.setting == "dscp" &&
        (nic.personality == sim::Personality::bnxt || nic.personality == sim::Personality::ice ||
         write.record.disturbed || (tos != 106 && tos != 138));
    // bnxt takes a new map of priorities to classes only while PFC is off.
    const bool needs_pfc_off = write.setting == "ets" && nic.personality == sim::Personality::bnxt;
    const bool is_permitted =
        is_ordered(scene, write) || scene.people.rule().disruptive == Disruptive::always;
    if (is_loaded && is_busy(scene, write) && !((is_unavoidable || needs_pfc_off) && is_permitted))
      scene.violation("protection", write);
  }

  std::map<const sim::Nic*, sim::NicSettings> at_start_;  // of the write under way
};

}  // namespace

void add_disturbance_checkers(Checkers& checkers, const Scene& scene) {
  checkers.push_back(std::make_unique<Idleness>(scene));
  checkers.push_back(std::make_unique<LastMember>(scene));
  checkers.push_back(std::make_unique<Protection>(scene));
}

}  // namespace roced::test
