#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "roced/host.h"

namespace roced::test {

// A host that is only what a test declares: files, and one netdev's ethtool statistics.
class FakeHost : public HostReader {
 public:
  std::map<std::string, std::string> files;
  std::map<std::string, std::string> symlinks;
  std::map<std::string, int> failing;  // errno by path
  std::vector<std::string> opened;
  NamedValues statistics;
  std::function<void()> during_value_read;
  Instant time{1h};

  [[nodiscard]] Instant now() const override { return time; }
  Result<std::string> read_file(const std::string& path) override;
  Result<std::vector<std::string>> list_directory(const std::string& path) override;
  Result<std::string> read_symlink(const std::string& path) override;
  bool exists(const std::string& path) override;
  Result<std::size_t> stat_count(const std::string& /*netdev*/) override { return statistics.size(); }
  Result<StatNames> stat_names(const std::string& netdev, std::size_t count) override;
  Result<std::vector<std::uint64_t>> stat_values(const std::string& netdev, std::size_t count) override;
};

}  // namespace roced::test
