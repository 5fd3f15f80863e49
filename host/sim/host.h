#pragma once

#include <deque>
#include <functional>
#include <set>

#include "host/sim/nic.h"

namespace roced::sim {

// Time as the simulated host sees it.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual Instant now() const = 0;
  // A driver call takes this long.
  virtual void spend(Duration time) = 0;
  virtual void call_at(Instant time, std::function<void()> action) = 0;
};

struct WriteRecord {
  const Nic& nic;  // as it is after the write
  NicSettings before;
  bool had_carrier = false;
  bool disturbed = false;  // the link flapped, or the channels were rebuilt
  bool is_dcb = false;
};

// A node with memory: what is written can be read back. For one thread.
class Host : public HostReader, public HostWriter {
 public:
  explicit Host(Clock& clock) : clock_(clock) {}

  Nic& add_nic(Personality personality);
  // With `shared_device`, as under mlx5's LAG, only the first member keeps its RDMA device.
  void add_bond(const std::vector<std::size_t>& members, bool shared_device);
  [[nodiscard]] std::deque<Nic>& nics() { return nics_; }

  void set_load(Nic& nic, const Load& load) const;
  void set_cable(Nic& nic, bool plugged);
  void unload_driver(Nic& nic);
  void load_driver(Nic& nic);
  void rename(Nic& nic, const std::string& name);
  // Another program's write: it makes events, and is not reported to `on_write`.
  int rival_writes(Nic& nic, const dcb::Write& change);
  void emit(HostEvent event);

  std::function<void(const HostEvent&)> on_event;
  std::function<void(const WriteRecord&)> on_write;
  std::map<std::string, std::string> extra_files;
  std::uint64_t driver_calls = 0;

  [[nodiscard]] Instant now() const override { return clock_.now(); }

  // files.cc
  Result<std::string> read_file(const std::string& path) override;
  Result<std::vector<std::string>> list_directory(const std::string& path) override;
  Result<std::string> read_symlink(const std::string& path) override;
  bool exists(const std::string& path) override;
  Result<bool> make_config_group(const std::string& path) override {
    return config_groups_.insert(path).second;
  }
  void remove_config_group(const std::string& path) override { config_groups_.erase(path); }
  Status write_file(const std::string& path, const std::string& text) override;

  Result<std::vector<Link>> links() override;
  Result<Link> link(int ifindex) override;
  Result<std::vector<RdmaDevice>> rdma_devices() override;
  Result<RdmaPortState> rdma_port(std::uint32_t device, std::uint32_t port) override;
  Result<NamedValues> rdma_counters(std::uint32_t device, std::uint32_t port) override;
  Result<int> connected_queue_pairs(std::uint32_t device, std::uint32_t port) override;
  Result<DriverInfo> driver_info(const std::string& netdev) override;
  Result<std::size_t> stat_count(const std::string& netdev) override;
  Result<StatNames> stat_names(const std::string& netdev, std::size_t count) override;
  Result<std::vector<std::uint64_t>> stat_values(const std::string& netdev, std::size_t count) override;
  Result<std::uint32_t> speed_mbit(const std::string& netdev) override;
  Result<Pause> pause(const std::string& netdev) override;
  Result<std::uint16_t> stall_timeout_ms(const std::string& netdev) override;
  Result<dcb::State> dcb(const std::string& netdev) override;

  Status set_mtu(int ifindex, std::uint32_t mtu) override;
  Status set_pause(const std::string& netdev, Pause pause) override;
  Status set_stall_timeout_ms(const std::string& netdev, std::uint16_t timeout) override;
  Result<int> write_dcb(const std::string& netdev, const dcb::Write& change) override;

 private:
  static constexpr int kBondIndex = 2;
  static Error no_device() { return system_error(ENODEV, "simulated device"); }

  // The NIC and the rest of the path, for a path that belongs to one.
  std::pair<Nic*, std::string> resolve(const std::string& path);
  // Null when no present NIC has that value.
  template <typename Key>
  Nic* find(Key Nic::* field, const Key& key) {
    for (Nic& nic : nics_) {
      if (nic.present && nic.*field == key) return &nic;
    }
    return nullptr;
  }
  // Charges one driver call.
  Nic* call(Nic* nic);
  Nic* find_device(std::uint32_t index);
  // Injects faults, and reports the write. Gives a negative errno or the driver's status.
  int write(Nic& nic, bool is_dcb, const std::function<DcbResult()>& change);
  void flap(Nic& nic);
  void update_carrier(Nic& nic);
  [[nodiscard]] Link bond_link() const;
  const StatNames& names_of(const Nic& nic);

  Clock& clock_;
  std::deque<Nic> nics_;
  bool has_bond_ = false;
  std::uint32_t bond_losses_ = 0;
  int last_ifindex_ = kBondIndex;
  std::uint32_t last_device_index_ = 0;
  std::set<std::string> config_groups_;
  std::map<std::tuple<Personality, int, bool>, StatNames> names_;
};

}  // namespace roced::sim
