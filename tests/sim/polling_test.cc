// The cost of reading, and what happens when a read hangs.
#include <malloc.h>

#include "agent/health/ring.h"
#include "tests/support/matchers.h"
#include "tests/support/rig.h"

namespace roced::test {

using enum sim::Personality;

TEST(Polling, ASlowDriverStaysInsideTheBudgetEvenInAStorm) {
  Rig rig(std::vector(8, mlx5));
  rig.settle(lossless());
  for (sim::Nic& nic : rig.host.nics()) nic.faults.call_time = 20ms;
  rig.start_job({.rx_bits = 1e9, .rx_pause_share = 0.9});
  const Duration before = rig.host.rtnl_held_by_callers();
  rig.clock.run_for(10min);
  EXPECT_LE(to_seconds(rig.host.rtnl_held_by_callers() - before), 0.05 * 600);
  for (std::size_t index = 0; index < 8; ++index) {
    EXPECT_TRUE(rig.active(Condition::pfc_storm_victim, index));
    EXPECT_GT(rig.port(index).sources.at(1).interval, 2s);
  }
  rig.host.rival_writes(rig.nic(), dcb::AddApp{{dcb::kSelectDscp, 0, 48}});
  EXPECT_TRUE(rig.clock.run_until([&] { return !rig.writes.empty(); }, 500ms)) << "repairs keep their share";
}

TEST(Polling, ADriverThatTurnsSlowIsLentOnlyOneReadOfEachSource) {
  Rig rig({mlx5, mlx5});
  rig.settle(lossless());
  rig.clock.run_for(1min);
  rig.nic().faults.call_time = 400ms;
  const Duration before = rig.host.rtnl_held_by_callers();
  rig.clock.run_for(5min);
  constexpr int kCallsToReadEverything = 7;
  EXPECT_LE(rig.host.rtnl_held_by_callers() - before, 300s / 20 + kCallsToReadEverything * 400ms);
}

TEST(Polling, AFloodOfEventsCannotStarveSampling) {
  Rig rig({mlx5, mlx5});
  rig.settle(lossless());
  rig.nic().faults.call_time = 20ms;
  rig.start_job({.rx_bits = 1e9});
  std::vector<std::string> before;
  for (int event = 0; event < 1200; ++event) {
    if (event == 600) before = rig.series("roce_port_bytes_total");
    rig.host.emit(DcbChanged{rig.nic().netdev});
    rig.clock.run_for(50ms);
  }
  EXPECT_NE(rig.series("roce_port_bytes_total").at(2), before.at(2));
}

TEST(Polling, AHungNicIsStaleAndTheOthersRdmaCountersGoOn) {
  Rig rig({mlx5, mlx5});
  rig.settle(lossless());
  rig.start_job({.rx_bits = 1e9, .marks = 1, .cnps_sent = 1});
  rig.nic().faults.hung_until = rig.clock.now() + 2min;
  rig.clock.run_for(30s);
  const auto before = rig.series("roce_cnp_sent_total");
  rig.clock.run_for(30s);
  EXPECT_EQ(rig.series("roce_cnp_sent_total").at(0), before.at(0));
  EXPECT_NE(rig.series("roce_cnp_sent_total").at(1), before.at(1));
  EXPECT_TRUE(rig.port(0).sources.at(0).stale);
  EXPECT_FALSE(rig.port(1).sources.at(0).stale);
  rig.clock.run_for(70s);
  EXPECT_FALSE(rig.port(1).sources.at(1).stale) << "the hang is not charged to the other port";
  rig.clock.run_for(5min);
  EXPECT_THAT(rig.series("roce_source_stale"), Not(Contains(HasSubstr("} 1"))));
  EXPECT_THAT(rig.raised(), IsEmpty());
}

TEST(Polling, AFailingSourceBacksOff) {
  Rig rig({mlx5});
  rig.nic().faults.rdma_errno = EINVAL;
  rig.start("");
  rig.clock.run_for(10min);
  EXPECT_THAT(rig.port().sources.at(0).errors, testing::AllOf(testing::Gt(5), testing::Lt(20)));
}

TEST(Polling, PortsComeGoAndAreRenamed) {
  Rig rig;
  rig.start("ports: [{match: {pci: '10:00.0'}}]");
  rig.clock.run_for(15s);
  EXPECT_THAT(rig.raised(), ElementsAre("port_missing"));
  rig.host.add_nic(mlx5);
  rig.clock.run_for(1s);
  const std::string id = rig.port().port.id;
  rig.host.rename(rig.nic(), "rail0");
  rig.clock.run_for(1s);
  EXPECT_EQ(rig.port().port.id, id);
  EXPECT_THAT(rig.series("roce_link_up"),
              ElementsAre(R"(roce_link_up{netdev="rail0",device="mlx5_0",port="1"} 1)"));
}

TEST(Polling, TheRingIsBoundedAtAnySampleRate) {
  Ring ring;
  Instant time{1h};
  for (int sample = 0; sample < 200'000; ++sample) ring.add({.time = time += 10ms});
  const auto points = ring.since({});
  EXPECT_LE(points.size() * sizeof(RingPoint), 256'000);
  EXPECT_GE(time - points.front().time, 599s);
}

TEST(Soak, MemoryIsFlatOverAWeek) {
  if (mallinfo2().uordblks == 0) GTEST_SKIP() << "the sanitizer's allocator keeps no count";
  Rig rig({ofed});
  rig.settle(lossless() + "incidents: {keep: 5}\nintervals: {counters: 5s, verify: 1m}\n");
  rig.host.on_write = nullptr;
  // The state directory is in memory here, and has its own bound.
  const auto heap_after = [&](int days) {
    for (int hour = 0; hour < 24 * days; ++hour) {
      rig.host.unload_driver(rig.nic());
      rig.clock.run_for(20s);
      rig.host.load_driver(rig.nic());
      rig.clock.run_for(10s);
      rig.start_job({.rx_bits = 1e9, .rx_pause_share = 0.9});
      rig.clock.run_for(10s);
      rig.start_job();
      rig.clock.run_for(1h);
    }
    EXPECT_EQ(rig.storage.list("incidents").size(), 5);
    rig.storage.files.clear();
    return static_cast<double>(mallinfo2().uordblks);
  };
  const double first_day = heap_after(1);
  EXPECT_NEAR(heap_after(6), first_day, 32'000);
}

}  // namespace roced::test
