#pragma once

#include <optional>
#include <string>

#include "roced/host.h"
#include "roced/text.h"

// Paths in /sys, and reading files that are all optional.
namespace roced::sysfs {

inline std::string netdev(const std::string& name) { return "/sys/class/net/" + name; }
inline std::string rdma_device(const std::string& name) { return "/sys/class/infiniband/" + name; }
inline std::string rdma_port(const std::string& device, std::uint32_t port) {
  return rdma_device(device) + "/ports/" + std::to_string(port);
}
inline std::string pci_device(const std::string& address) { return "/sys/bus/pci/devices/" + address; }

inline std::string text(HostReader& host, const std::string& path) {
  return std::string(trim(host.read_file(path).value_or({})));
}
inline std::optional<std::uint64_t> number(HostReader& host, const std::string& path) {
  return parse_unsigned(text(host, path));
}
inline std::string link_name(HostReader& host, const std::string& path) {
  return last_component(host.read_symlink(path).value_or({}));
}
inline std::vector<std::string> list(HostReader& host, const std::string& path) {
  return host.list_directory(path).value_or({});
}
inline bool is_pci_address(const std::string& name) {
  return glob_match("[0-9a-f]*:[0-9a-f][0-9a-f]:[0-9a-f][0-9a-f].[0-7]", name);
}

}  // namespace roced::sysfs
