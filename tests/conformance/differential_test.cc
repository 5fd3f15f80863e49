// The same seeded writes go to the lab's driver and to the simulator, and must have the same effects.
#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "tests/conformance/device.h"
#include "tests/support/matchers.h"

namespace roced::test {
namespace {

dcb::Write random_write(std::mt19937& random) {
  const auto pick = [&](unsigned choices) { return static_cast<std::uint8_t>(random() % choices); };
  const dcb::App app{dcb::kSelectDscp, static_cast<std::uint8_t>(3 + pick(2)),
                     static_cast<std::uint16_t>(24 + pick(3))};
  dcb::Ets ets{.class_of = {0, 1, 2, 3, 4, 5, 6, 7}, .share = {10, 10, 10, 30, 10, 10, 10, 10}};
  ets.algorithm.fill(dcb::kShared);
  if (pick(2) == 0)
    ets = {.class_of = {0, 0, 0, 1}, .algorithm = {dcb::kShared, dcb::kShared}, .share = {40, 60}};
  const std::array<dcb::Write, 6> writes = {dcb::Pfc{8, static_cast<std::uint8_t>(pick(4) << 3U), pick(20)},
                                            ets,
                                            dcb::AddApp{app},
                                            dcb::DeleteApp{app},
                                            dcb::MaxRate{{random() % 50'000'000}},
                                            dcb::Buffers{{0, 0, 0, pick(2)}, {200'000, 1000U * pick(200)}}};
  return writes.at(pick(writes.size()));
}

std::string effects(Device& nic, const dcb::Write& write) {
  const bool refused = nic.write(write) < 0;
  const dcb::State state = nic.state();
  std::vector<int> apps;
  apps.reserve(state.apps.size());
  for (const dcb::App& app : state.apps) apps.push_back(app.protocol * 10 + app.priority);
  std::ranges::sort(apps);
  return fmt::format(
      "refused {}\nflapped {}\npause {}\nmode {}\npfc {}\nets {} {} {}\nrates {}\nbuffers {}\napps {}",
      refused, nic.flapped(), nic.pause().rx, state.mode.value(), state.pfc->enabled, state.ets->class_of,
      state.ets->algorithm, state.ets->share, state.max_rate.value_or(dcb::MaxRate{}).kbit,
      state.buffers.value_or(dcb::Buffers{}).size, apps);
}

}  // namespace

class Differential : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Lab, Differential, testing::Range(0, 5));

TEST_P(Differential, TheSimulatorBehavesAsTheLabsDriver) {
  if (!in_lab()) GTEST_SKIP() << "it needs the lab";
  const auto personality = static_cast<sim::Personality>(GetParam());
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    const auto simulated = simulated_device(personality);
    const auto real = lab_device(personality);
    for (int step = 0; step < 20; ++step) {
      const dcb::Write write = random_write(random);
      ASSERT_EQ(effects(*simulated, write), effects(*real, write))
          << "seed " << seed << ", step " << step << ", kind " << write.index();
    }
  }
}

}  // namespace roced::test
