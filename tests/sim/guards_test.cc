// What keeps a repair from becoming the outage.
#include "tests/support/matchers.h"
#include "tests/support/rig.h"

namespace roced::test {

using enum sim::Personality;

namespace {

void lose_pfc(Rig& rig, std::size_t index = 0) { rig.host.rival_writes(rig.nic(index), dcb::Pfc{}); }

void remap_cnps(Rig& rig) {
  rig.host.rival_writes(rig.nic(), dcb::AddApp{{dcb::kSelectDscp, 0, 48}});
  rig.clock.run_for(5s);
}

}  // namespace

TEST(Guards, ObservingReportsDriftAndNeverWrites) {
  Rig rig({ofed});
  rig.start(lossless("enforce", "observe"));
  rig.clock.run_for(1min);
  rig.ask({{"verb", "apply"}, {"allow_disruptive", true}});
  EXPECT_THAT(rig.series("roce_config_drift"), Contains(HasSubstr(R"(setting="mtu"} 1)")));
  EXPECT_THAT(rig.writes, IsEmpty());
}

class EachSignOfUse : public testing::TestWithParam<sim::Load> {};
INSTANTIATE_TEST_SUITE_P(Guards, EachSignOfUse,
                         testing::Values(sim::Load{.rx_bits = 2e6}, sim::Load{.queue_pairs = 1},
                                         sim::Load{.rx_pause_share = 0.01}));

TEST_P(EachSignOfUse, HoldsADisruptiveChangeUntilItEnds) {
  Rig rig({mlx5});
  rig.settle(lossless());
  rig.start_job();
  rig.start_job(GetParam());
  rig.nic().settings.mtu = 1500;
  rig.clock.run_for(5min);
  EXPECT_THAT(rig.writes, IsEmpty());
  EXPECT_TRUE(rig.active(Condition::repair_deferred));
  rig.host.set_load(rig.nic(), {});
  rig.clock.run_for(GetParam().queue_pairs == 0 ? 29s : 0s);
  EXPECT_THAT(rig.writes, IsEmpty());
  rig.clock.run_for(11s);
  EXPECT_TRUE(rig.in_sync());
  EXPECT_FALSE(rig.active(Condition::repair_deferred));
}

TEST(Guards, UnknownCountsAsBusy) {
  Rig rig({mlx5});
  rig.settle(lossless());
  rig.nic().faults.rdma_errno = EIO;
  rig.clock.run_for(5s);
  lose_pfc(rig);
  rig.clock.run_for(5min);
  EXPECT_EQ(rig.hold("pfc.priorities"), "busy");
}

TEST(Guards, TheFlapOfARivalsWriteIsNoLicence) {
  Rig rig({mlx5});
  rig.settle(lossless());
  rig.start_job({.rx_bits = 1e9});
  rig.nic().faults.flap_time = 3s;
  lose_pfc(rig);
  rig.clock.run_for(1min);
  EXPECT_THAT(rig.writes, IsEmpty());
}

TEST(Guards, APortThatStaysDownIsRepairedWhateverItCarried) {
  Rig rig({mlx5});
  rig.settle(lossless());
  rig.start_job();
  rig.host.set_cable(rig.nic(), false);
  lose_pfc(rig);
  rig.clock.run_for(29s);
  EXPECT_THAT(rig.writes, IsEmpty()) << "its connections could still outlive this";
  rig.clock.run_for(3s);
  EXPECT_TRUE(rig.in_sync());
}

TEST(Guards, ARestartMakesNoPortFresh) {
  Rig rig({mlx5});
  rig.settle(lossless());
  rig.start_job();
  rig.start_job({});
  rig.crash();
  rig.storage.files.clear();
  lose_pfc(rig);
  rig.clock.run_for(1s);
  rig.start(lossless());
  rig.clock.run_for(25s);
  EXPECT_THAT(rig.writes, IsEmpty());
}

TEST(Guards, ProtectiveChangesAreHeldTogetherAndOthersGoAhead) {
  Rig rig({ofed});
  rig.start_job();
  rig.nic().settings.congestion["roce_np/cnp_dscp"] = 1;
  rig.start(kNoRollout + lossless());
  rig.clock.run_for(1min);
  EXPECT_EQ(rig.hold("roce.tos"), "busy");
  EXPECT_EQ(rig.hold("ets"), "busy");
  EXPECT_EQ(rig.writes.size(), 1);
  EXPECT_EQ(rig.nic().settings.congestion["roce_np/cnp_dscp"], 48);
}

TEST(Guards, OnlyAnOperatorOverridesNever) {
  Rig rig({mlx5});
  rig.start(enforcing("mtu: 4200", "disruptive: never"));
  rig.clock.run_for(1min);
  EXPECT_THAT(rig.ask({{"verb", "apply"}}).at("left_undone"), Not(IsEmpty()));
  EXPECT_TRUE(rig.ask({{"verb", "apply"}, {"allow_disruptive", true}}, false).contains("error"));
  EXPECT_THAT(rig.writes, IsEmpty());
  EXPECT_THAT(rig.ask({{"verb", "apply"}, {"allow_disruptive", true}}).at("left_undone"), IsEmpty());
  EXPECT_EQ(rig.nic().settings.mtu, 4200);
}

TEST(Guards, PortsInUseTakeTurnsAndFreshOnesDoNot) {
  for (const bool in_use : {true, false}) {
    Rig rig({mlx5, mlx5, mlx5});
    for (sim::Nic& nic : rig.host.nics()) nic.faults.flap_time = 8s;
    if (in_use) rig.start_job(kJobOnThree);
    rig.start(kNoRollout + enforcing("pfc: {priorities: [3]}", "disruptive: always"));
    rig.clock.run_for(1min);
    ASSERT_EQ(rig.writes.size(), 3);
    EXPECT_EQ(rig.writes[1] - rig.writes[0] > 8s && rig.writes[2] - rig.writes[1] > 8s, in_use);
    EXPECT_EQ(rig.port().repair_flaps, 1);
    EXPECT_THAT(rig.raised(), Not(Contains("link_down")));
  }
}

TEST(Guards, ALinkThatDoesNotComeBackSparesTheOthers) {
  Rig rig({mlx5, mlx5});
  rig.nic().faults.flap_time = 1h;
  rig.start_job(kJobOnThree);
  rig.start(kNoRollout + enforcing("pfc: {priorities: [3]}", "disruptive: always"));
  rig.clock.run_for(10min);
  rig.start(kNoRollout + enforcing("pfc: {priorities: [3]}", "disruptive: always"));
  rig.clock.run_for(10min);
  EXPECT_EQ(rig.writes.size(), 1) << "a restart must not forget it";
  EXPECT_TRUE(rig.active(Condition::repair_failed));
}

TEST(Guards, AFailedReadOfPfcHoldsTheMoveOfTraffic) {
  Rig rig({mlx5});
  rig.nic().settings.dcb.pfc.reset();
  rig.start(enforcing("pfc: {priorities: [3]}, roce: {tos: 106}"));
  rig.clock.run_for(1min);
  EXPECT_EQ(rig.hold("roce.tos"), "unreadable");
}

TEST(Guards, GlobalPauseIsNotTurnedOnBesidePfc) {
  Rig rig({mlx5});
  rig.host.rival_writes(rig.nic(), dcb::Pfc{.enabled = 1 << 3});
  rig.start(enforcing("global_pause: true"));
  rig.clock.run_for(1min);
  EXPECT_EQ(rig.hold("global_pause"), "driver");
}

TEST(Guards, AChangedProfileWaitsItsTurnByReloadOrByRestart) {
  for (const bool restart : {false, true}) {
    Rig rig({ofed});
    rig.settle(lossless());
    rig.start_job();
    const std::string changed = lossless("cnp_dscp: 48", "cnp_dscp: 50");
    if (restart) {
      rig.start(changed);
    } else {
      rig.agent().reload(config_of(changed));
    }
    rig.clock.run_for(100s);
    EXPECT_FALSE(rig.ask({{"verb", "status"}}).at("ports").at(0).at("rollout_due").is_null());
    rig.start(changed);
    rig.clock.run_for(49s);  // the rig's draw is half of the 5 minutes
    EXPECT_THAT(rig.writes, IsEmpty());
    rig.clock.run_for(3s);
    EXPECT_EQ(rig.writes.size(), 1);
  }
}

TEST(Guards, TheBudgetStopsAFightAndSurvivesRestarts) {
  Rig rig({mlx5});
  rig.settle(lossless());
  rig.clock.run_for(11min);
  for (int round = 0; round < 6; ++round) {
    remap_cnps(rig);
    rig.start(lossless());
    rig.clock.run_for(5s);
  }
  EXPECT_EQ(rig.writes.size(), 3);
  EXPECT_THAT(rig.journal("condition_raised").at(0).at("message"), HasSubstr("lldpad"));
  rig.clock.run_for(50min);
  EXPECT_TRUE(rig.active(Condition::config_contested));
  rig.ask({{"verb", "thaw"}});
  rig.clock.run_for(2s);
  EXPECT_TRUE(rig.in_sync());
}

TEST(Guards, ARepairCountsFromItsLastWrite) {
  Rig rig({mlx5});
  rig.settle(enforcing(kOnFour));
  rig.nic().faults = {.flap_time = 50s, .flapping_write = sim::Control::pfc};
  rig.start(kNoRollout + enforcing(kOnThree));
  ASSERT_TRUE(rig.clock.run_until([&] { return rig.in_sync(); }, 2min));
  ASSERT_GE(rig.writes.back() - rig.writes.front(), 50s);
  rig.nic().faults = {};
  rig.clock.run_for(9min);
  rig.writes.clear();
  for (int round = 0; round < 3; ++round) {
    rig.nic().settings.dcb.pfc->enabled = 0;
    rig.clock.run_for(18s);
  }
  EXPECT_EQ(rig.writes.size(), 2);
  EXPECT_EQ(rig.hold("pfc.priorities"), "contested");
}

TEST(Guards, AFreezeSurvivesARebootAndExpires) {
  Rig rig({mlx5});
  rig.settle(lossless());
  rig.ask({{"verb", "freeze"}, {"port", "ens1np0"}, {"reason", "testing"}, {"seconds", 600}});
  rig.boot_id = "second";
  rig.start(lossless());
  remap_cnps(rig);
  rig.clock.run_for(9min);
  EXPECT_THAT(rig.writes, IsEmpty());
  rig.clock.run_for(1min);
  EXPECT_TRUE(rig.in_sync());
}

TEST(Guards, NoJournalMeansNoWrites) {
  Rig rig({mlx5});
  rig.settle(lossless());
  rig.storage.write_errno = ENOSPC;
  remap_cnps(rig);
  rig.clock.run_for(5min);
  EXPECT_THAT(rig.writes, IsEmpty());
  EXPECT_TRUE(rig.active(Condition::journal_unwritable));
  rig.storage.write_errno = 0;
  rig.clock.run_for(15s);
  EXPECT_TRUE(rig.in_sync());
  EXPECT_THAT(rig.raised(), Contains("journal_unwritable"));
}

TEST(Guards, DamagedStateIsKeptAndStopsWrites) {
  Rig rig({mlx5});
  rig.storage.files["state.json"] = R"({"version": 1, "freeze": )";
  rig.start(lossless());
  rig.clock.run_for(1min);
  EXPECT_THAT(rig.writes, IsEmpty());
  EXPECT_EQ(rig.storage.files["state.json"], R"({"version": 1, "freeze": )");
}

TEST(Guards, APortWhoseNetdevIsDownStillServesItsFunctions) {
  Rig rig({mlx5});
  sim::Nic& function = rig.host.add_virtual_function(rig.nic(), "ens9v0");
  rig.settle(lossless());
  rig.host.set_load(function, {.queue_pairs = 1});
  rig.host.set_cable(rig.nic(), false);
  lose_pfc(rig);
  rig.clock.run_for(5min);
  EXPECT_THAT(rig.writes, IsEmpty());
}

TEST(Guards, AResetOfTheCountersStartsTheWaitAgain) {
  Rig rig({mlx5});
  rig.settle(lossless());
  rig.start_job();
  rig.start_job({});
  rig.clock.run_for(1min);
  rig.nic().counts = {};
  rig.clock.run_for(2s);
  lose_pfc(rig);
  rig.clock.run_for(25s);
  EXPECT_THAT(rig.writes, IsEmpty()) << "the reset could have hidden traffic";
  rig.clock.run_for(10s);
  EXPECT_TRUE(rig.in_sync());
}

TEST(Guards, StoppingChangesNothing) {
  Rig rig({ofed});
  rig.settle(lossless());
  rig.agent().stop();
  remap_cnps(rig);
  EXPECT_TRUE(rig.agent().stopped());
  EXPECT_THAT(rig.writes, IsEmpty());
}

}  // namespace roced::test
