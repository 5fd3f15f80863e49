#pragma once

#include <string>
#include <vector>

#include "agent/config/config.h"

namespace roced {

inline constexpr auto kDefaultConfigPath = "/etc/roced/roced.yaml";

struct ConfigFile {
  std::string path;
  Config config;
  std::vector<std::string> problems;  // warnings too
};

// With no path, the default file if it exists and otherwise the defaults.
ConfigFile load_config(const std::string& path);

}  // namespace roced
