// A bond with one RDMA device: its members' DCB settings and its own ToS must move as one.
#include "agent/diagnosis/diagnose.h"
#include "tests/support/matchers.h"
#include "tests/support/rig.h"

namespace roced::test {

class Bond : public testing::Test {
 protected:
  Bond() : rig_({sim::Personality::mlx5, sim::Personality::mlx5}) { rig_.host.add_bond({0, 1}, true); }
  void settle_and_start_job() {
    rig_.settle(lossless("mode: enforce", "mode: enforce, disruptive: always"));
    rig_.start_job();
  }
  Rig rig_;
};

TEST_F(Bond, KeepsItsLastWorkingMemberWhileBusy) {
  settle_and_start_job();
  rig_.host.set_cable(rig_.nic(1), false);
  rig_.host.rival_writes(rig_.nic(), dcb::Pfc{});
  rig_.clock.run_for(5min);
  EXPECT_EQ(rig_.hold("pfc.priorities"), "bond");
  rig_.host.set_cable(rig_.nic(1), true);
  rig_.clock.run_for(20s);
  EXPECT_TRUE(rig_.in_sync());
}

TEST_F(Bond, AMemberThatFailsAfterTheDecisionStopsTheWrite) {
  settle_and_start_job();
  const std::size_t intents = rig_.journal("write_intent").size();
  rig_.nic().settings.dcb.pfc->enabled = 0;
  ASSERT_TRUE(rig_.clock.run_until([&] { return rig_.journal("write_intent").size() > intents; }, 20s));
  rig_.host.set_cable(rig_.nic(1), false);
  rig_.clock.run_for(1min);
  EXPECT_THAT(rig_.writes, IsEmpty());
}

TEST_F(Bond, IsFrozenWithAnyMember) {
  settle_and_start_job();
  rig_.ask({{"verb", "freeze"}, {"port", "ens2np0"}});
  rig_.nic().settings.tos = 0;
  rig_.clock.run_for(1min);
  EXPECT_THAT(rig_.writes, IsEmpty());
  rig_.ask({{"verb", "thaw"}, {"port", "ens2np0"}});
  rig_.clock.run_for(5s);
  EXPECT_EQ(rig_.nic().settings.tos, 106);
}

TEST_F(Bond, IsRolledBackWhole) {
  rig_.settle(lossless());
  EXPECT_THAT(rig_.ask({{"verb", "rollback"}, {"port", "ens2np0"}}).at("left_undone"), IsEmpty());
  EXPECT_EQ(rig_.nic().settings.tos, 0);
  for (const sim::Nic& nic : rig_.host.nics()) EXPECT_EQ(nic.settings.dcb.pfc->enabled, 0);
}

TEST_F(Bond, ARollbackOfAMemberThatIsGoneLeavesTheRestAlone) {
  rig_.settle(lossless());
  rig_.host.unload_driver(rig_.nic());
  rig_.clock.run_for(1min);
  rig_.writes.clear();
  rig_.ask({{"verb", "rollback"}, {"port", "ens1np0"}});
  EXPECT_THAT(rig_.writes, IsEmpty());
}

TEST_F(Bond, TrafficDoesNotMoveWhileAMembersPfcCannotBeRead) {
  rig_.nic(1).settings.dcb.pfc.reset();
  rig_.start(enforcing("pfc: {priorities: [3]}, roce: {tos: 106}"));
  rig_.clock.run_for(1min);
  EXPECT_EQ(rig_.nic().settings.tos, 0);
}

TEST_F(Bond, ApplyEndsWhenOneMemberHoldsTheRest) {
  sim::give_dcbx_to_firmware(rig_.nic(1), true);
  rig_.start(lossless());
  rig_.clock.run_for(1min);
  const Instant start = rig_.clock.now();
  EXPECT_THAT(rig_.ask({{"verb", "apply"}}).at("left_undone"), Not(IsEmpty()));
  EXPECT_LT(rig_.clock.now() - start, 5s);
  sim::give_dcbx_to_firmware(rig_.nic(1), false);
  rig_.clock.run_for(1min);
  EXPECT_TRUE(rig_.in_sync());
}

TEST_F(Bond, WhyOnAMemberSeesTheBondsCongestion) {
  settle_and_start_job();
  rig_.start_job({.rx_bits = 100e9, .tx_bits = 100e9, .priority = 3, .cnps_handled = 1e6});
  rig_.start(lossless());
  rig_.clock.run_for(3s);
  std::vector<std::string> causes;
  const Json watched = rig_.ask({{"verb", "watch"}, {"port", "ens1np0"}, {"seconds", 3}});
  const fleet::Scene scene = fleet::scene_of(api::decode_status(watched));
  for (const fleet::Finding& finding : fleet::diagnose(scene).findings) causes.push_back(finding.cause);
  EXPECT_THAT(causes, ElementsAre("congestion_outbound"));
}

TEST_F(Bond, ApplyTakesTheStandbyMemberFirstAndThenTheOther) {
  rig_.host.rejoin_time = 2s;
  rig_.start_job(kJobOnThree);
  rig_.start(enforcing("pfc: {priorities: [3]}"));
  rig_.clock.run_for(5s);
  std::vector<bool> was_active;
  rig_.host.on_write = [&](const sim::WriteRecord& write) {
    was_active.push_back(&write.nic == rig_.host.active_member());
    for (const sim::Nic& nic : rig_.host.nics()) EXPECT_TRUE(rig_.host.serves_bond(nic));
  };
  EXPECT_THAT(rig_.ask({{"verb", "apply"}, {"port", "bond0"}, {"allow_disruptive", true}}).at("left_undone"),
              IsEmpty());
  EXPECT_THAT(was_active, ElementsAre(false, true));
}

TEST_F(Bond, ItsMtuIsJudgedByItsMembersCountersToo) {
  rig_.settle(lossless());
  rig_.start_job();
  rig_.start_job({});
  rig_.clock.run_for(1min);
  rig_.nic().settings.mtu = 1500;
  const std::size_t intents = rig_.journal("write_intent").size();
  ASSERT_TRUE(rig_.clock.run_until([&] { return rig_.journal("write_intent").size() > intents; }, 20s));
  rig_.host.set_load(rig_.nic(1), {.tx_bits = 8e9});
  rig_.clock.run_for(1min);
  EXPECT_THAT(rig_.writes, IsEmpty());
}

TEST_F(Bond, AFailureOnOneMemberUndoesTheWholeBond) {
  const sim::NicSettings original = rig_.nic().settings;
  rig_.nic().faults = {.write_errno = EIO};
  rig_.start(enforcing("ets: {priority_to_class: [0, 0, 0, 1, 0, 0, 0, 0]}, roce: {tos: 106}"));
  rig_.clock.run_for(4s);
  EXPECT_TRUE(rig_.nic(1).settings == original);
  EXPECT_EQ(rig_.nic().settings.tos, 0);
}

}  // namespace roced::test
