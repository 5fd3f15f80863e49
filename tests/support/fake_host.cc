#include "tests/support/fake_host.h"

#include <set>
#include <utility>

namespace roced::test {

Result<std::string> FakeHost::read_file(const std::string& path) {
  opened.push_back(path);
  if (failing.contains(path)) return system_error(failing.at(path), path);
  return files.contains(path) ? Result(files.at(path)) : system_error(ENOENT, path);
}

Result<std::vector<std::string>> FakeHost::list_directory(const std::string& path) {
  opened.push_back(path);
  std::set<std::string> names;
  for (const auto* entries : {&files, &symlinks}) {
    for (const auto& [name, text] : *entries) {
      if (!name.starts_with(path + "/")) continue;
      const std::string rest = name.substr(path.size() + 1);
      names.insert(rest.substr(0, rest.find('/')));
    }
  }
  if (names.empty()) return system_error(ENOENT, path);
  return std::vector(names.begin(), names.end());
}

Result<std::string> FakeHost::read_symlink(const std::string& path) {
  opened.push_back(path);
  return symlinks.contains(path) ? Result(symlinks.at(path)) : system_error(ENOENT, path);
}

bool FakeHost::exists(const std::string& path) {
  return list_directory(path) || files.contains(path) || symlinks.contains(path);
}

Result<StatNames> FakeHost::stat_names(const std::string& netdev, std::size_t count) {
  if (count != statistics.size()) return system_error(EAGAIN, netdev);
  StatNames names;
  for (const auto& [name, value] : statistics) names.add(name);
  return names;
}

Result<std::vector<std::uint64_t>> FakeHost::stat_values(const std::string& netdev, std::size_t count) {
  if (during_value_read) std::exchange(during_value_read, nullptr)();
  if (count != statistics.size()) return system_error(EAGAIN, netdev);
  std::vector<std::uint64_t> values;
  values.reserve(count);
  for (const auto& [name, value] : statistics) values.push_back(value);
  return values;
}

}  // namespace roced::test
