// Seeing storms on ports whose firmware is as slow as a real one's, within the read budget.
#include "tests/support/matchers.h"
#include "tests/support/rig.h"

namespace roced::test {

using enum sim::Personality;

namespace {

// Far more frames than a storm needs, and hardly any time.
constexpr sim::Load kMildPfc = {.rx_bits = 300e9,
                                .tx_bits = 300e9,
                                .queue_pairs = 8,
                                .rx_pause_share = 0.02,
                                .tx_pause_share = 0.02,
                                .brief_pause_frames = 20'000};
constexpr sim::Load kSourceOfStorm = {
    .rx_bits = 30e9, .tx_bits = 300e9, .queue_pairs = 8, .tx_pause_share = 0.9};

Duration time_until_raised(Rig& rig, const std::vector<std::size_t>& ports) {
  const Instant start = rig.clock.now();
  for (const std::size_t index : ports) rig.host.set_load(rig.nic(index), kSourceOfStorm);
  const auto raised = [&](std::size_t index) { return rig.active(Condition::pfc_storm_source, index); };
  while (!std::ranges::all_of(ports, raised) && rig.clock.now() - start < 30s) rig.clock.run_for(50ms);
  return rig.clock.now() - start;
}

}  // namespace

class SlowFirmware : public testing::TestWithParam<int> {
 protected:
  SlowFirmware() : rig_(std::vector(8, ofed)) {
    for (sim::Nic& nic : rig_.host.nics()) nic.faults.command_time = std::chrono::microseconds(GetParam());
  }
  void run_a_job() {
    rig_.settle(lossless());
    rig_.start_job(kMildPfc);
    rig_.clock.run_for(1min);
  }

  Rig rig_;
};
INSTANTIATE_TEST_SUITE_P(Microseconds, SlowFirmware, testing::Values(200, 500));

TEST_P(SlowFirmware, EveryStormAmidMildPfcIsRaisedInTimeAndInsideTheBudget) {
  run_a_job();
  const Instant start = rig_.clock.now();
  const Duration held = rig_.host.rtnl_held_by_callers();
  std::vector<Duration> delays;
  for (std::size_t storm = 0; storm < 15; ++storm) {
    const std::size_t port = storm % 2;
    delays.push_back(time_until_raised(rig_, {port}));
    rig_.clock.run_for(5s - delays.back());
    rig_.host.set_load(rig_.nic(port), kMildPfc);
    rig_.clock.run_for(15'130ms);
  }
  std::ranges::sort(delays);
  EXPECT_LE(delays.at(7), 1400ms);
  EXPECT_LE(delays.back(), 2s);
  EXPECT_THAT(rig_.raised(), testing::AllOf(testing::SizeIs(15), testing::Each("pfc_storm_source")));
  EXPECT_LE(to_seconds(rig_.host.rtnl_held_by_callers() - held), 0.05 * to_seconds(rig_.clock.now() - start));
}

TEST_P(SlowFirmware, ABurstOfUnderHalfASecondIsNoStormWheneverItComes) {
  run_a_job();
  for (int burst = 0; burst < 20; ++burst) {
    rig_.host.set_load(rig_.nic(), kSourceOfStorm);
    rig_.clock.run_for(450ms);
    rig_.host.set_load(rig_.nic(), kMildPfc);
    rig_.clock.run_for(12s);
  }
  EXPECT_THAT(rig_.raised(), IsEmpty());
}

TEST_P(SlowFirmware, ALullInTheJobDoesNotMakeAStormLookHarmless) {
  run_a_job();
  sim::Load lull = kMildPfc;
  lull.rx_bits = lull.tx_bits = 100e9;
  lull.brief_pause_frames /= 3;
  for (const sim::Load& load : {lull, kMildPfc}) {
    rig_.host.set_load(rig_.nic(), load);
    rig_.clock.run_for(15s);
  }
  sim::Load storm = kSourceOfStorm;
  storm.rx_bits = lull.rx_bits;
  rig_.host.set_load(rig_.nic(), storm);
  EXPECT_TRUE(rig_.clock.run_until([&] { return rig_.active(Condition::pfc_storm_source); }, 2s));
}

TEST_P(SlowFirmware, OneSlowReadOfTheMacDoesNotHideTheNextStorm) {
  run_a_job();
  const auto mac_reads = [&] { return rig_.agent().snapshot().reads.at("mac").reads; };
  for (sim::Nic& nic : rig_.host.nics()) nic.faults.call_time = 45ms;
  rig_.clock.run_until([&, before = mac_reads()] { return mac_reads() >= before + 8; }, 5s);
  for (sim::Nic& nic : rig_.host.nics()) nic.faults.call_time = 0s;
  rig_.clock.run_for(1s);
  EXPECT_LE(time_until_raised(rig_, {0}), 2s);
}

TEST_P(SlowFirmware, AStormOneWayDoesNotMakeOneOfABurstTheOtherWay) {
  run_a_job();
  sim::Load both = kSourceOfStorm;
  both.rx_pause_share = 1;
  for (int storm = 0; storm < 10; ++storm) {
    rig_.host.set_load(rig_.nic(), kSourceOfStorm);
    rig_.clock.run_for(700ms);
    rig_.host.set_load(rig_.nic(), both);
    rig_.clock.run_for(400ms);
    rig_.host.set_load(rig_.nic(), kSourceOfStorm);
    rig_.clock.run_for(2s);
    rig_.host.set_load(rig_.nic(), kMildPfc);
    rig_.clock.run_for(20s);
  }
  EXPECT_THAT(rig_.raised(), testing::AllOf(testing::SizeIs(10), testing::Each("pfc_storm_source")));
}

TEST_P(SlowFirmware, EightStormsAtOnceAreAllRaised) {
  run_a_job();
  EXPECT_LE(time_until_raised(rig_, {0, 1, 2, 3, 4, 5, 6, 7}), 5s);
}

TEST_P(SlowFirmware, MildPfcCostsNoExtraTablesAndNoCounterGrowsOld) {
  run_a_job();
  const auto tables = [&] { return rig_.agent().snapshot().reads.at("ethtool").reads; };
  const std::uint64_t before = tables();
  const std::uint64_t name_reads = rig_.host.name_reads;
  for (int look = 0; look < 900; ++look) {
    rig_.clock.run_for(200ms);
    for (const sim::Nic& nic : rig_.host.nics()) ASSERT_LE(rig_.clock.now() - nic.last_reads.statistics, 10s);
  }
  EXPECT_LE(tables() - before, 8 * 21);
  EXPECT_EQ(rig_.host.name_reads, name_reads);
}

TEST_P(SlowFirmware, FreshPortsAndSilentDriftAreRepairedSoon) {
  rig_.start(lossless());
  rig_.clock.run_for(20s);
  EXPECT_TRUE(rig_.in_sync());
  rig_.start_job(kMildPfc);
  for (sim::Nic& nic : rig_.host.nics()) {
    rig_.clock.run_for(13s);
    nic.settings.congestion["roce_np/cnp_dscp"] = 40;
    EXPECT_TRUE(rig_.clock.run_until([&] { return nic.settings.congestion["roce_np/cnp_dscp"] == 48; }, 15s));
  }
}

TEST(ReadingCost, DriftInFilesIsSeenInTimeThoughTheBudgetHoldsSettingsBack) {
  Rig rig(std::vector(8, ofed));
  rig.settle(lossless());
  for (sim::Nic& nic : rig.host.nics()) nic.faults.command_time = 700us;
  rig.start_job(kMildPfc);
  rig.clock.run_for(2min);
  const auto sources = rig.port().sources;
  EXPECT_GT(std::ranges::find(sources, Source::settings, &SourceStatus::source)->interval, 15s);
  for (sim::Nic& nic : rig.host.nics()) {
    rig.clock.run_for(13s);
    nic.settings.congestion["roce_np/cnp_dscp"] = 40;
    EXPECT_TRUE(rig.clock.run_until([&] { return nic.settings.congestion["roce_np/cnp_dscp"] == 48; }, 12s));
  }
}

TEST(ReadingCost, ReadingFilesApartNeverStarvesTheOtherSettings) {
  Rig rig({ofed, bnxt});
  rig.settle(lossless() + "intervals: {counters: 500ms, verify: 1s}\nread_budget: 50%\nread_timeout: 10s\n");
  rig.nic().faults.call_time = 150ms;
  for (int look = 0; look < 60; ++look) {
    rig.clock.run_for(1s);
    const auto sources = rig.port().sources;
    ASSERT_LE(std::ranges::find(sources, Source::settings, &SourceStatus::source)->age, 20s);
  }
}

TEST(ReadingCost, FilesAreNotReadApartWhileSettingsKeepTheirPace) {
  Rig rig(std::vector(8, ofed));
  rig.settle(lossless());
  rig.clock.run_for(2min);
  EXPECT_FALSE(rig.agent().snapshot().reads.contains("setting_files"));
}

TEST(ReadingCost, ManyPortsShareTheirSavesOfTheState) {
  Rig rig(std::vector(100, mlx5));
  rig.start(lossless());
  rig.clock.run_for(5s);
  EXPECT_TRUE(rig.in_sync());
  EXPECT_LT(rig.storage.replacements, rig.writes.size() / 5);
}

// In virtual time, the writes of one round are a microsecond apart, and the loop's turn takes fifty.
TEST(ReadingCost, WritesToIdlePortsGoInRoundsAndThoseToAPortInUseAlone) {
  constexpr std::size_t kInUse = 20;
  Rig rig(std::vector(100, mlx5));
  rig.host.set_load(rig.nic(kInUse), kJobOnThree);
  std::vector<std::vector<int>> rounds;
  Instant last_write;
  rig.host.on_write = [&](const sim::WriteRecord& write) {
    if (write.began - std::exchange(last_write, write.began) > 10us) rounds.emplace_back();
    rounds.back().push_back(write.nic.ifindex);
  };
  rig.start(kNoRollout + enforcing("max_rate: {6: 30Gbit}"));
  rig.clock.run_for(30s);
  ASSERT_TRUE(rig.in_sync());
  const int in_use = rig.nic(kInUse).ifindex;
  EXPECT_THAT(rounds, Contains(ElementsAre(in_use)));
  EXPECT_THAT(rounds, Contains(testing::SizeIs(testing::Gt(1))));
}

TEST(CheapReads, TheRingHasAPointASecondWithPausesWhereTheyWere) {
  Rig rig({mlx5});
  rig.settle(lossless());
  rig.start_job({.rx_bits = 8e9, .rx_pause_share = 0.01});
  rig.clock.run_for(20s);
  rig.start_job({.rx_bits = 16e9, .rx_pause_share = 0.03});
  rig.clock.run_for(17s);
  const Json trace = rig.ask({{"verb", "trace"}, {"port", rig.nic().netdev}});
  const auto seconds_at = [&](const char* name, double value) {
    return std::ranges::count_if(trace.at(name), [&](const Json& point) {
      return point.is_number() && std::abs(point.get<double>() / value - 1) < 0.01;
    });
  };
  EXPECT_NEAR(static_cast<double>(seconds_at("rx_bits_per_second", 16e9)), 19.5, 1);
  EXPECT_NEAR(static_cast<double>(seconds_at("rx_pause_share", 0.03)), 17, 3);
  EXPECT_EQ(seconds_at("rx_pause_share", 0.018) + seconds_at("rx_pause_share", 0.022), 0) << "no average";
}

TEST(CheapReads, APortWhoseMacMissesPfcStopsRelyingOnIt) {
  Rig rig({mlx5, mlx5});
  rig.nic().faults.mac_misses_pfc = true;
  rig.settle(lossless());
  rig.start_job(kMildPfc);
  rig.clock.run_for(10s);
  EXPECT_THAT(rig.series("roce_source_interval_seconds"),
              testing::IsSupersetOf({HasSubstr(R"("mlx5_0",port="1",source="ethtool"} 1)"),
                                     HasSubstr(R"("mlx5_1",port="1",source="ethtool"} 5)")}));
  EXPECT_LE(time_until_raised(rig, {0}), 2s);
}

TEST(CheapReads, SoDoesOneWhoseMacFailsOrCostsAsMuchAsItsTable) {
  for (const sim::Faults& faults :
       {sim::Faults{.mac_errno = EIO}, {.mac_errno = EOPNOTSUPP}, {.call_time = 20ms}}) {
    Rig rig({mlx5});
    rig.settle(lossless());
    rig.nic().faults = faults;
    rig.start_job();
    rig.clock.run_for(20s);
    EXPECT_LE(time_until_raised(rig, {0}), 2s);
  }
}

TEST(CheapReads, StatingTheDefaultIntervalChangesNothing) {
  const auto reads_with = [](const std::string& more) {
    Rig rig({mlx5});
    rig.settle(lossless() + more);
    return rig.agent().snapshot().reads.at("ethtool").reads;
  };
  EXPECT_EQ(reads_with("intervals: {counters: 1000ms}"), reads_with(""));
  EXPECT_EQ(config_of("intervals: {counters: 1s}").hash, config_of("").hash);
}

TEST(CheapReads, AnotherIntervalReadsEverythingThatOften) {
  Rig rig({mlx5});
  rig.settle(lossless() + "intervals: {counters: 900ms}");
  EXPECT_GE(rig.agent().snapshot().reads.at("ethtool").reads, 40);
  EXPECT_FALSE(rig.agent().snapshot().reads.contains("mac"));
}

TEST(CheapReads, NamesAreReadAgainWhenPfcMovesWithoutAnEvent) {
  Rig rig({ofed});
  rig.nic().channels = 63;
  rig.nic().settings.pause = {};
  rig.nic().settings.dcb.pfc->enabled = 1 << 3;
  rig.nic().counts.rx_paused = {0, 0, 0, 3, 4};
  rig.start("");
  rig.clock.run_for(20s);
  rig.nic().settings.dcb.pfc->enabled = 1 << 4;
  rig.clock.run_for(10s);
  EXPECT_THAT(rig.series("roce_pfc_pause_seconds_total"),
              ElementsAre(HasSubstr(R"("4",direction="rx"} 4)"), HasSubstr(R"("4",direction="tx"} 0)")));
  rig.nic().settings.dcb.pfc->enabled = 0;
  rig.nic().settings.pause = {.rx = true};
  rig.clock.run_for(10s);
  EXPECT_THAT(rig.series("roce_pfc_pause_seconds_total"), IsEmpty());
  rig.nic().settings.dcb.pfc->enabled = 1 << 3;
  rig.nic().settings.pause = {};
  rig.clock.run_for(10s);
  EXPECT_THAT(rig.series("roce_global_pause_seconds_total"), IsEmpty());
}

TEST(CheapReads, AShortBurstBetweenTwoTablesStillMakesThePortBusy) {
  Rig rig({mlx5});
  rig.settle(lossless());
  rig.host.set_load(rig.nic(), {.tx_bits = 3e6});
  rig.clock.run_for(1s);
  rig.host.set_load(rig.nic(), {});
  rig.clock.run_for(10s);
  EXPECT_TRUE(rig.port().busy);
}

TEST(CheapReads, AWholeDscpMapIsOneMessage) {
  for (const sim::Personality personality : {mlx5, bnxt}) {
    Rig rig({personality});
    rig.settle(enforcing("dscp_default: by-class"));
    EXPECT_EQ(rig.nic().settings.dcb.apps.size(), 64);
    EXPECT_EQ(rig.host.dcb_messages, 1);
  }
}

TEST(ReadingCost, AnHourWithAPortDownAndOneWithoutFecAddsNothingToTheKernelsLog) {
  Rig rig({sim::Personality::ice, sim::Personality::ice});
  rig.settle(lossless());
  rig.host.set_cable(rig.nic(), false);
  const auto before = rig.host.kernel_log_lines;
  rig.clock.run_for(1h);
  EXPECT_EQ(rig.host.kernel_log_lines, before);
  rig.host.set_cable(rig.nic(), true);
  rig.clock.run_for(5s);
  EXPECT_EQ(rig.port().rdma_active, true);
  EXPECT_EQ(rig.port().speed_mbit, 400'000);
}

}  // namespace roced::test
