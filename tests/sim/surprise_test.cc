// Writes that nobody would expect from what they asked for.
#include "tests/support/matchers.h"
#include "tests/support/rig.h"

namespace roced::test {
namespace {

using enum sim::Personality;

void reboot(Rig& rig, const std::string& config, Duration clock_error) {
  rig.crash();
  rig.boot_id += "'";
  rig.clock.wall_step += clock_error;
  rig.nic().settings = sim::default_settings(rig.nic().personality);
  rig.start(config);
}

}  // namespace

TEST(AFreeze, LastsAsLongAsItWasMeantToWhateverTheClockSaysAtBoot) {
  for (const Duration error : {24h, -24h, 0h}) {
    Rig rig({mlx5});
    rig.settle(lossless());
    rig.ask({{"verb", "freeze"}, {"seconds", 7200}});
    rig.clock.run_for(30min);
    reboot(rig, lossless(), error);
    rig.clock.run_for(89min);
    EXPECT_THAT(rig.writes, IsEmpty());
    rig.clock.run_for(3min);
    EXPECT_TRUE(rig.in_sync());
  }
}

TEST(TheFirstEnforcement, ReachesAPortInUseOnlyAfterTheRolloutDelay) {
  Rig rig({mlx5});
  rig.start_job();
  rig.start_job({});
  rig.start(lossless());
  rig.clock.run_for(140s);
  EXPECT_THAT(rig.writes, IsEmpty());
  EXPECT_EQ(rig.hold("mtu"), "rollout");
  rig.clock.run_for(3min);
  EXPECT_TRUE(rig.in_sync());
}

TEST(TheFirstEnforcement, HoldsASettingThatTheDriverReportsOnlyLater) {
  Rig rig({sim::Personality::generic});
  rig.start_job();
  rig.nic().faults.left_out = sim::Control::ets;
  rig.start(enforcing("mtu: 1500, ets: {classes: {0: 100}}", "disruptive: always"));
  rig.clock.run_for(20s);
  rig.nic().faults = {};
  rig.clock.run_for(2min);
  EXPECT_THAT(rig.writes, IsEmpty());
  EXPECT_EQ(rig.hold("ets"), "rollout");
  rig.clock.run_for(1min);
  EXPECT_THAT(rig.writes, testing::SizeIs(1));
}

TEST(AWideGlob, TakesNoFunctionOfTheNodesPorts) {
  for (const std::string match : {"netdev: 'ens*'", "rdma_device: 'mlx5_*'", "pci: '0000:*'"}) {
    Rig rig({mlx5});
    const sim::Nic& function = rig.host.add_virtual_function(rig.nic(), "ens1v0");
    rig.start("ports: [{match: {" + match + "}, profile: p, mode: enforce}]\nprofiles: {p: {mtu: 4200}}");
    rig.clock.run_for(1min);
    EXPECT_EQ(rig.nic().settings.mtu, 4200);
    EXPECT_EQ(function.settings.mtu, 1500) << match;
  }
}

TEST(AWideGlob, LeavesAFunctionToTheRuleThatIsMeantForIt) {
  Rig rig({mlx5});
  const sim::Nic& function = rig.host.add_virtual_function(rig.nic(), "ens1v0");
  rig.start(R"(
ports:
  - {match: {netdev: 'ens*'}, profile: wire, mode: enforce}
  - {match: {netdev: 'ens*v*'}, profile: guest, mode: enforce}
profiles: {wire: {mtu: 9000}, guest: {mtu: 4200}})");
  rig.clock.run_for(1min);
  EXPECT_EQ(function.settings.mtu, 4200);
}

TEST(ABadFile, LetsNoRollbackDisturbAPortThatWasNotNamed) {
  Rig rig({mlx5});
  rig.settle(lossless());
  rig.start_job();
  rig.start(Config{.valid = false});
  rig.clock.run_for(5s);
  rig.ask({{"verb", "rollback"}, {"allow_disruptive", true}});
  EXPECT_EQ(rig.nic().settings.mtu, 4200);
  rig.ask({{"verb", "rollback"}, {"allow_disruptive", true}, {"port", "ens1np0"}});
  EXPECT_EQ(rig.nic().settings.mtu, 1500);
}

}  // namespace roced::test
