#include "tests/support/chaos.h"

#include <cstdlib>
#include <iostream>

#include "roced/text.h"
#include "tests/support/matchers.h"

namespace roced::test {
namespace {

std::uint32_t number_from_environment(const char* name, std::uint32_t fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : static_cast<std::uint32_t>(parse_unsigned(text).value());
}

}  // namespace

// Each seed is five hours of faults. ROCED_SEED is the first seed, and ROCED_SEEDS how many to run.
TEST(Soak, ChaosNeverMakesThingsWorse) {
  const std::uint32_t first = number_from_environment("ROCED_SEED", 1);
  const std::uint32_t seeds = number_from_environment("ROCED_SEEDS", 200);
  std::map<std::string, int> tally;
  for (std::uint32_t seed = first; seed < first + seeds; ++seed) {
    const ChaosReport report = run_chaos(seed, 5h);
    if (!report.violations.empty())
      ADD_FAILURE() << "ROCED_SEED=" << seed << ": " << report.violations.front();
    for (const auto& [name, count] : report.tally) tally[name] += count;
  }
  for (const auto& [name, count] : tally) std::cout << name << ": " << count << '\n';
  for (const char* name : {"write for undo", "disruptive write", "write under load"}) {
    EXPECT_GE(tally[name], seeds / 10) << "too few to prove anything: " << name;
  }
}

}  // namespace roced::test
