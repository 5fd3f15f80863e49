#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "roced/time.h"

namespace roced::test {

struct ChaosReport {
  std::vector<std::string> violations;
  std::map<std::string, int> tally;  // how often each fault and each kind of write happened
};

// Throws seeded faults at one node for this long, then lets it settle, and audits every write.
ChaosReport run_chaos(std::uint32_t seed, Duration length);

}  // namespace roced::test
