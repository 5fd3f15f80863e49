#include "tests/support/chaos.h"

#include <fmt/core.h>

#include <array>
#include <random>

#include "roced/text.h"
#include "tests/support/write_auditor.h"

namespace roced::test {
namespace {

class Chaos {
 public:
  explicit Chaos(std::uint32_t seed) : random_(seed), samples_each_second_(seed % 49 == 0) {
    rig_.host.add_nic(static_cast<sim::Personality>(seed % 5));
    rig_.host.add_nic(static_cast<sim::Personality>(pick(5)));
    rig_.start(config());
  }

  ChaosReport run(Duration length) {
    for (const Instant end = rig_.clock.now() + length; rig_.clock.now() < end;) {
      strike(rig_.nic(pick(2)));
      // Often soon enough to land in the middle of the repair that the last fault set off.
      rig_.clock.run_for(std::array<Duration, 4>{10us, 1ms, 50ms, 1s}.at(pick(4)) * pick(1000));
    }
    settle();
    return std::move(report_);
  }

 private:
  unsigned pick(unsigned choices) { return static_cast<unsigned>(random_() % choices); }
  std::uint8_t any_priority() { return static_cast<std::uint8_t>(pick(kPriorities)); }

  // The two profiles differ in where RoCE goes, so a change between them must move protection with it.
  [[nodiscard]] std::string config() const {
    return fmt::format(
        R"(intervals: {{counters: {0}s, verify: {0}0s}}
incidents: {{keep: 0}}
ports: [{{match: {{netdev: "ens*"}}, profile: p, mode: {1}}}]
profiles:
  p:
    {{mtu: 4200, trust: dscp, dscp: {{26: 3, 34: 4, 48: 6}}, global_pause: false, pfc: {{priorities: [{2}]}},
     ets: {{priority_to_class: [0, 1, 2, 3, 4, 5, 6, 7],
           classes: {{0: 10, 1: 10, 2: 10, 3: 30, 4: 30, 5: 10, 6: strict, 7: strict}}}},
     max_rate: {{6: 30Gbit}}, ecn: {{priorities: [{2}], cnp_dscp: 48}}, roce: {{mode: v2, tos: {3}}}}})",
        samples_each_second_ ? 1 : 15, observing_ ? "observe" : "enforce", moved_ ? 4 : 3,
        moved_ ? 138 : 106);
  }

  void drift(sim::Nic& nic) {
    const std::array<std::function<void()>, 7> ways = {
        [&] {
          rig_.host.rival_writes(nic, dcb::Pfc{.enabled = static_cast<std::uint8_t>(1U << any_priority())});
        },
        [&] { rig_.host.rival_writes(nic, dcb::AddApp{{dcb::kSelectDscp, any_priority(), 26}}); },
        [&] { rig_.host.rival_writes(nic, dcb::DeleteApp{{dcb::kSelectDscp, 3, 26}}); },
        [&] { rig_.host.rival_writes(nic, dcb::MaxRate{}); },
        [&] { nic.settings.tos = static_cast<int>(pick(256)); },
        [&] { nic.settings.mtu = 1500; },
        [&] { nic.settings = sim::default_settings(nic.personality); }};
    ways.at(pick(ways.size()))();
  }

  void fight(sim::Nic& nic, int rounds) {
    if (rounds == 0 || !nic.present) return;
    rig_.host.rival_writes(nic, dcb::AddApp{{dcb::kSelectDscp, 0, 48}});
    rig_.clock.call_at(rig_.clock.now() + 20s, [this, &nic, rounds] { fight(nic, rounds - 1); });
  }

  void reload_driver(sim::Nic& nic) {
    rig_.host.unload_driver(nic);
    rig_.clock.run_for(1ms * pick(3000));
    rig_.host.load_driver(nic);
    auditor_.driver_reloaded(nic);
  }

  // An order takes effect once the write that was already on its way to the driver is done.
  void forbid_or_allow(bool observing, bool frozen) {
    auditor_.writes_forbidden.clear();
    observing_ = observing;
    rig_.agent().reload(config_of(config()));
    const bool saved = !rig_.ask({{"verb", frozen ? "freeze" : "thaw"}}).contains("error");
    auditor_.forget_budgets();
    auditor_.writes_forbidden = observing ? "observing" : frozen && saved ? "frozen" : "";
  }

  void change_profile() {
    moved_ = !moved_;
    auditor_.forget_budgets();
    pick(2) == 0 ? rig_.start(config()) : rig_.agent().reload(config_of(config()));
  }

  void strike(sim::Nic& nic) {
    struct Fault {
      const char* name;
      unsigned weight;
      std::function<void()> action;
    };
    const auto faults = std::to_array<Fault>({
        {"drift", 30, [&] { drift(nic); }},
        {"job", 14, [&] { auditor_.set_load(nic, pick(2) == 0 && nic.carrier ? kJob : sim::Load{}); }},
        {"crash", 14, [&] { rig_.start(config()); }},
        {"refusal", 8,
         [&] { nic.faults = {pick(3) == 0 ? EIO : 0, static_cast<int>(pick(6)), pick(8) == 0}; }},
        {"driver reload", 6, [&] { reload_driver(nic); }},
        {"rival", 3, [&] { fight(nic, 8); }},
        {"firmware DCBX", 3, [&] { sim::give_dcbx_to_firmware(nic, pick(4) == 0); }},
        {"full disk", 4, [&] { rig_.storage.write_errno = pick(5) == 0 ? ENOSPC : 0; }},
        {"freeze or observe", 6, [&] { forbid_or_allow(pick(6) == 0, pick(6) == 0); }},
        {"new profile", 5, [&] { change_profile(); }},
    });
    for (;;) {
      const Fault& fault = faults.at(pick(faults.size()));
      if (pick(30) >= fault.weight) continue;
      ++report_.tally[fault.name];
      fault.action();
      return;
    }
  }

  void settle() {
    rig_.storage.write_errno = 0;
    for (sim::Nic& nic : rig_.host.nics()) {
      nic.faults = {};
      sim::give_dcbx_to_firmware(nic, false);
      auditor_.set_load(nic, {});
    }
    if (observing_ || rig_.port().freeze) forbid_or_allow(false, false);
    auditor_.writes_forbidden.clear();
    rig_.clock.run_for(5min);
    // The longest back-off is 6 hours.
    for (int look = 0; look < 7 * 60 && !rig_.in_sync(); ++look) rig_.clock.run_for(1min);
    for (const sim::Nic& nic : rig_.host.nics()) {
      if (rig_.in_sync() && nic.lossless() && nic.roce_priority() == (moved_ ? 4 : 3)) continue;
      auditor_.violation(nic.netdev + " did not converge: " + dump_json(rig_.ask({{"verb", "status"}})));
    }
    auditor_.writes_forbidden = "settled";
    rig_.clock.run_for(20min);
  }

  std::mt19937 random_;
  bool samples_each_second_;
  bool observing_ = false;
  bool moved_ = false;
  Rig rig_;
  ChaosReport report_;
  WriteAuditor auditor_{rig_, report_};
};

}  // namespace

ChaosReport run_chaos(std::uint32_t seed, Duration length) { return Chaos(seed).run(length); }

}  // namespace roced::test
