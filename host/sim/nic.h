#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "roced/host.h"

namespace roced::sim {

enum class Personality : std::uint8_t { generic, mlx5, ofed, bnxt, ice };

// What the applications and the network are doing to a port. Rates are per second.
struct Load {
  double rx_bits = 0;
  double tx_bits = 0;
  int queue_pairs = 0;
  std::optional<int> priority;  // where the application forces its traffic; otherwise its ToS decides
  double rx_pause_share = 0;
  double tx_pause_share = 0;
  double marks = 0;
  double cnps_sent = 0;
  double cnps_handled = 0;
  double cnps_ignored = 0;
  double crc_errors = 0;
  double discards = 0;
  double sequence_errors = 0;
  double out_of_buffer = 0;
  double pcie_stalls = 0;
};

// Everything that a write can change, and that a driver reload forgets.
struct NicSettings {
  dcb::State dcb;
  Pause pause;
  std::uint32_t mtu = 1500;
  std::uint16_t stall_timeout_ms = 8000;
  std::map<std::string, std::int64_t> congestion;  // by file name
  std::map<std::string, std::int64_t> staged;      // Broadcom's, until `apply`
  int tos = 0;
  int traffic_class = -1;
  bool roce_v2 = true;
  int bnxt_classes = 0;
  unsigned bnxt_lossless_queues = 3;
  bool host_buffers = false;
  bool operator==(const NicSettings&) const = default;
};

struct Faults {
  int write_errno = 0;
  int writes_before_failing = 0;
  bool ignore_writes = false;
  int rdma_errno = 0;
  Duration call_time{};  // of each driver call
  Instant hung_until;    // driver calls return no sooner
  Duration flap_time = 300ms;
};

enum class Count : std::uint8_t {
  marks,
  cnps_sent,
  cnps_handled,
  cnps_ignored,
  crc_errors,
  sequence_errors,
  out_of_buffer,
  pcie_stalls,
  rx_bytes,
  tx_bytes,
  kinds
};

struct Counts {
  std::array<double, static_cast<std::size_t>(Count::kinds)> totals{};
  // By priority; the ninth is global pause.
  using ByPriority = std::array<double, kPriorities + 1>;
  ByPriority rx_bytes{};
  ByPriority tx_bytes{};
  ByPriority rx_paused{};
  ByPriority tx_paused{};
  ByPriority discards{};

  double& operator[](Count count) { return totals.at(static_cast<std::size_t>(count)); }
  double operator[](Count count) const { return totals.at(static_cast<std::size_t>(count)); }
};

// One simulated function of a NIC: a netdev and, usually, an RDMA device.
struct Nic {
  Personality personality = Personality::mlx5;
  std::string netdev;
  std::string device;  // empty for none
  std::string pci;
  int ifindex = 0;
  std::uint32_t device_index = 0;
  int master = 0;
  bool present = true;
  bool cable = true;
  bool carrier = true;
  std::uint32_t carrier_losses = 0;
  Instant flapping_until;
  int pcie_width = 16;

  NicSettings settings;
  Load load;
  Faults faults;
  Counts counts;
  Instant counted_until;

  [[nodiscard]] bool is_nvidia() const {
    return personality == Personality::mlx5 || personality == Personality::ofed;
  }
  [[nodiscard]] const char* driver() const;
  // Where RoCE traffic goes with the settings as they are, and what protects it there.
  [[nodiscard]] int roce_priority() const;
  [[nodiscard]] bool lossless() const;
  [[nodiscard]] bool has_ecn() const;
  void count_until(Instant now);
};

NicSettings default_settings(Personality personality);
void give_dcbx_to_firmware(Nic& nic, bool firmware);

struct DcbResult {
  int status = 0;
  bool flaps = false;
};
// The driver's rules for one dcbnl write.
DcbResult apply_dcb(Nic& nic, const dcb::Write& write);

// Statistics under the names that the driver gives them.
NamedValues ethtool_statistics(const Nic& nic, bool with_names);
NamedValues rdma_statistics(const Nic& nic);

}  // namespace roced::sim
