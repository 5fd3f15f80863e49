#pragma once

#include <set>
#include <string>
#include <vector>

#include "agent/config/config.h"
#include "agent/config/document.h"

namespace roced {

struct ParsedConfig {
  // After an error: the keys that were right, with no profiles, so that nothing is written.
  Config config;
  std::vector<Problem> problems;  // in the order of the file
  std::set<std::string> known_keys;

  // One line for each problem: "FILE:LINE: error: KEY: what is wrong".
  [[nodiscard]] std::vector<std::string> describe(const std::string& file) const;
};

ParsedConfig parse_config(std::string_view text);

}  // namespace roced
