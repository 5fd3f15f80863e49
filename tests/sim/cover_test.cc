// No plan takes the protection from RDMA traffic, unless its profile says so.
#include <fmt/core.h>

#include "tests/support/matchers.h"
#include "tests/support/rig.h"

namespace roced::test {
namespace {

using enum sim::Personality;

std::string held_because(Rig& rig, const std::string& setting, std::size_t nic = 0) {
  for (const Change& change : rig.port(nic).plan.changes) {
    if (change.setting == setting && change.hold) return change.hold->detail;
  }
  return {};
}

std::string on_one_priority(int priority) {
  std::array<int, kPriorities> classes{};
  classes.at(static_cast<std::size_t>(priority)) = 1;
  return fmt::format(
      "dscp: {{26: {0}}}, global_pause: false, pfc: {{priorities: [{0}]}}, roce: {{tos: 106}}, "
      "ets: {{priority_to_class: {1}, classes: {{0: 50, 1: 50}}}}",
      priority, Json(classes).dump());
}

}  // namespace

TEST(LosingProtection, HalfOfAMoveIsHeldAndTheMissingKeyIsNamed) {
  struct Half {
    const char* profile;
    const char* setting;
    const char* missing;
  };
  for (const auto& [profile, setting, missing] :
       {Half{"dscp: {26: 3, 34: 4}, pfc: {priorities: [4]}, roce: {tos: 106}", "pfc.priorities",
             "`roce.tos`"},
        Half{"pfc: {priorities: [4]}", "pfc.priorities", "`roce.tos`"},
        Half{"dscp: {26: 4}", "dscp", "`pfc.priorities`"}, Half{"trust: pcp", "trust", "`pfc.priorities`"},
        Half{"roce: {tos: 138}", "roce.tos", "`pfc.priorities`"},
        Half{"ecn: {priorities: [4]}", "ecn.priorities", "`roce.tos`"}}) {
    SCOPED_TRACE(profile);
    Rig rig({ofed});
    rig.settle(enforcing(kOnThree));
    rig.push(enforcing(profile));
    rig.ask({{"verb", "apply"}, {"allow_disruptive", true}});
    EXPECT_THAT(rig.writes, IsEmpty());
    EXPECT_EQ(rig.hold(setting), "unprotected");
    EXPECT_THAT(held_because(rig, setting), HasSubstr(missing));
    EXPECT_TRUE(rig.agent().snapshot().waiting_is_futile);
  }
}

TEST(LosingProtection, JobsThatChooseTheirOwnClassKeepItsPfc) {
  for (const std::string map : {"dscp: {26: 3, 34: 4}, ", "trust: pcp, "}) {
    Rig rig({mlx5});
    rig.settle(enforcing(map + "pfc: {priorities: [3]}"));
    rig.start_job({.rx_bits = 100e9, .queue_pairs = 8, .priority = 3});
    rig.start_job({});
    rig.push(enforcing(map + "pfc: {priorities: [4]}"));
    EXPECT_THAT(rig.writes, IsEmpty()) << map;
    EXPECT_THAT(held_because(rig, "pfc.priorities"), HasSubstr("priority 3"));
  }
}

TEST(LosingProtection, ADscpWithTwoEntriesMayBeOnEitherPriority) {
  for (const auto& [profile, setting] :
       {std::pair{"dscp: {26: 3}", "dscp"}, std::pair{"pfc: {priorities: [3]}", "pfc.priorities"}}) {
    SCOPED_TRACE(profile);
    Rig rig({sim::Personality::bnxt});
    rig.settle(enforcing(on_one_priority(6)));
    rig.crash();
    rig.nic().settings.dcb.apps.push_back({dcb::kSelectDscp, 3, 26});
    ASSERT_TRUE(rig.nic().lossless());
    rig.start(kNoRollout + enforcing(profile));
    rig.clock.run_for(2min);
    EXPECT_TRUE(rig.nic().lossless());
    EXPECT_EQ(rig.hold(setting), "unprotected");
  }
}

TEST(LosingProtection, TwoDscpsWithTheSameEntriesMayBeOnDifferentPriorities) {
  Rig rig({bnxt});
  rig.settle(enforcing(on_one_priority(6)));
  rig.crash();
  auto& apps = rig.nic().settings.dcb.apps;
  apps.insert(apps.end(), {{dcb::kSelectDscp, 3, 26}, {dcb::kSelectDscp, 3, 34}, {dcb::kSelectDscp, 6, 34}});
  rig.start(kNoRollout + enforcing("roce: {tos: 138}"));
  rig.clock.run_for(2min);
  EXPECT_TRUE(rig.nic().lossless());
  EXPECT_EQ(rig.hold("roce.tos"), "unprotected");
}

TEST(LosingProtection, APortWithPfcForOneOfTwoEntriesIsNeitherFitNorUnfit) {
  for (const auto& [protected_one, other] : {std::pair{3, 6}, std::pair{6, 3}}) {
    Rig rig({sim::Personality::bnxt});
    rig.settle(enforcing(on_one_priority(protected_one)));
    rig.crash();
    rig.nic().settings.dcb.apps.push_back({dcb::kSelectDscp, static_cast<std::uint8_t>(other), 26});
    rig.start("ports: [{match: {netdev: 'ens*'}, profile: p, mode: observe}]\nprofiles: {p: {" +
              on_one_priority(protected_one) + "}}");
    rig.clock.run_for(2min);
    const Json health = rig.ask({{"verb", "health"}});
    EXPECT_EQ(health.at("verdict"), "unknown") << health;
    EXPECT_THAT(health.at("summary").get<std::string>(), HasSubstr("several entries"));
  }
}

TEST(LosingProtection, ABondsMembersKeepThePfcThatItsTosNeeds) {
  Rig rig({mlx5, mlx5});
  rig.host.add_bond({0, 1}, true);
  rig.settle(enforcing(kOnThree));
  rig.push(enforcing("pfc: {priorities: [4]}"));
  EXPECT_THAT(rig.writes, IsEmpty());
}

TEST(LosingProtection, AProfileThatSaysSoIsWritten) {
  for (const char* profile : {"pfc: {priorities: []}", "pfc: {priorities: [4]}, lossy: true"}) {
    Rig rig({ofed});
    rig.settle(enforcing(kOnThree));
    rig.push(enforcing(profile));
    EXPECT_TRUE(rig.in_sync()) << profile;
    EXPECT_EQ(rig.ask({{"verb", "health"}}).at("verdict"), "fit");
  }
}

TEST(LosingProtection, APortThatWasLeftSoIsNotFit) {
  Rig rig({ice});
  rig.start(enforcing("dscp: {26: 3, 34: 4}, pfc: {priorities: [4]}, roce: {tos: 106}"));
  rig.clock.run_for(2min);
  EXPECT_THAT(rig.ask({{"verb", "health"}}).at("summary").get<std::string>(), HasSubstr("protection_lost"));
}

TEST(LosingProtection, AWholeMoveThatWaitsForTheJobRaisesNothingAgainstIt) {
  for (const bool bonded : {false, true}) {
    Rig rig({mlx5, mlx5});
    if (bonded) rig.host.add_bond({0, 1}, true);
    rig.settle(enforcing(kOnThree));
    rig.start_job();
    rig.push(enforcing(kOnFour));
    EXPECT_THAT(rig.raised(), testing::Each("repair_deferred"));
    EXPECT_EQ(rig.ask({{"verb", "health"}}).at("verdict"), "fit");
  }
}

TEST(LosingProtection, AMoveAheadOfItsPfcIsDisruptive) {
  Rig rig({mlx5});
  rig.nic().settings.dcb.pfc->capacity = 1;
  rig.settle(enforcing(kOnThree));
  rig.start_job();
  rig.push(enforcing(kOnFour));
  const std::vector<Change> changes = rig.port().plan.changes;
  ASSERT_EQ(changes.front().setting, "roce.tos");
  EXPECT_TRUE(changes.front().disruptive);
}

TEST(LosingProtection, APriorityWithoutRdmaMakesRoomForTheNewOne) {
  Rig rig({mlx5});
  rig.nic().settings.dcb.pfc->capacity = 2;
  rig.settle(
      enforcing("dscp: {26: 3, 34: 4}, global_pause: false, pfc: {priorities: [1, 3]}, roce: {tos: 106}"));
  rig.start_job();
  std::vector<int> pfc_after;
  rig.host.on_write = [&](const sim::WriteRecord&) {
    EXPECT_TRUE(rig.nic().lossless());
    pfc_after.push_back(rig.nic().settings.dcb.pfc->enabled);
  };
  rig.push(enforcing(kOnFour, "disruptive: always"));
  EXPECT_THAT(pfc_after, ElementsAre(0b11000, 0b11000, 0b10000));
}

TEST(LosingProtection, TakingItFromTheConnectionsThatKeepTheOldTosIsDisruptive) {
  Rig rig({mlx5});
  rig.settle(enforcing("dscp: {26: 3, 34: 3}, pfc: {priorities: [3]}, roce: {tos: 106}"));
  rig.start_job();
  rig.push(enforcing("dscp: {26: 1, 34: 3}, pfc: {priorities: [3]}, roce: {tos: 138}"));
  EXPECT_THAT(rig.writes, IsEmpty());
  EXPECT_EQ(rig.hold("dscp"), "busy");
}

TEST(LosingProtection, TrafficLeavesItsDscpBeforeThatIsRemapped) {
  Rig rig({mlx5});
  rig.settle(enforcing("dscp: {26: 4, 34: 4}, pfc: {priorities: [4]}, roce: {tos: 106}"));
  rig.start_job();
  std::vector<bool> lossless_after;
  rig.host.on_write = [&](const sim::WriteRecord&) { lossless_after.push_back(rig.nic().lossless()); };
  rig.push(enforcing(kOnFour, "disruptive: always"));
  EXPECT_THAT(lossless_after, ElementsAre(true, true));
}

TEST(LosingProtection, TheMapStillComesBeforeTheCnpDscpThatBroadcomWantsMapped) {
  Rig rig({bnxt});
  rig.settle(enforcing("dscp: {26: 3, 34: 3}, roce: {tos: 106}, ecn: {broadcom: {ecn_enable: 1}}"));
  rig.push(enforcing("dscp: {26: 4, 34: 3, 50: 7}, roce: {tos: 138}, ecn: {cnp_dscp: 50}"));
  for (const Json& write : rig.journal("write")) EXPECT_EQ(write.at("result"), "ok") << write;
  EXPECT_EQ(rig.nic().settings.congestion.at("cnp_dscp"), 50);
}

}  // namespace roced::test
