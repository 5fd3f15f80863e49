#include "host/sim/host.h"

#include <fmt/core.h>

#include <algorithm>

namespace roced::sim {
namespace {

Link link_of(const Nic& nic) {
  return {.index = nic.ifindex,
          .name = nic.netdev,
          .address = nic.pci,
          .master = nic.master,
          .up = nic.carrier,
          .mtu = nic.settings.mtu,
          .carrier_losses = nic.carrier_losses};
}

Status as_status(int result) {
  return result < 0 ? Status(system_error(-result, "simulated write")) : Status();
}

}  // namespace

Nic& Host::add_nic(Personality personality) {
  const std::size_t number = nics_.size();
  Nic& nic = nics_.emplace_back(Nic{.personality = personality,
                                    .netdev = fmt::format("ens{}np0", number + 1),
                                    .pci = fmt::format("0000:{:02x}:00.0", 0x10 + number)});
  nic.device = fmt::format("{}{}",
                           nic.is_nvidia()                    ? "mlx5_"
                           : personality == Personality::bnxt ? "bnxt_re"
                                                              : "roce",
                           number);
  load_driver(nic);
  return nic;
}

void Host::add_bond(const std::vector<std::size_t>& members, bool shared_device) {
  has_bond_ = true;
  for (const std::size_t member : members) {
    nics_.at(member).master = kBondIndex;
    if (shared_device) nics_.at(member).device = member == members.front() ? "mlx5_bond_0" : "";
  }
}

void Host::emit(HostEvent event) {
  clock_.call_at(now(), [this, event = std::move(event)] {
    if (on_event) on_event(event);
  });
}

void Host::set_load(Nic& nic, const Load& load) const {
  nic.count_until(now());
  nic.load = load;
}

void Host::set_cable(Nic& nic, bool plugged) {
  nic.cable = plugged;
  update_carrier(nic);
}

void Host::update_carrier(Nic& nic) {
  const bool carrier = nic.cable && now() >= nic.flapping_until;
  if (carrier == nic.carrier) return;
  nic.count_until(now());
  nic.carrier = carrier;
  if (!carrier) ++nic.carrier_losses;
  if (nic.present) emit(LinkChanged{link_of(nic)});
  if (nic.master == 0) return;
  if (!bond_link().up) ++bond_losses_;
  emit(LinkChanged{bond_link()});
}

void Host::flap(Nic& nic) {
  nic.flapping_until = now() + nic.faults.flap_time;
  update_carrier(nic);
  clock_.call_at(nic.flapping_until, [this, &nic] { update_carrier(nic); });
}

void Host::unload_driver(Nic& nic) {
  nic.count_until(now());
  nic.present = false;
  emit(LinkRemoved{nic.ifindex});
  emit(RdmaDevicesChanged{});
}

// mlx5 keeps its port counters in firmware, so they carry on.
void Host::load_driver(Nic& nic) {
  nic.present = true;
  nic.ifindex = ++last_ifindex_;
  nic.device_index = ++last_device_index_;
  nic.settings = default_settings(nic.personality);
  nic.carrier_losses = 0;
  nic.load = {};
  nic.counted_until = now();
  if (!nic.is_nvidia()) nic.counts = {};
  emit(LinkChanged{link_of(nic)});
  emit(RdmaDevicesChanged{});
}

void Host::rename(Nic& nic, const std::string& name) {
  nic.netdev = name;
  emit(LinkChanged{link_of(nic)});
}

Nic* Host::call(Nic* nic) {
  if (nic == nullptr) return nullptr;
  ++driver_calls;
  clock_.spend(std::max(nic->faults.call_time, nic->faults.hung_until - now()));
  nic->count_until(now());
  return nic;
}

Nic* Host::find_device(std::uint32_t index) { return find(&Nic::device_index, index); }

Link Host::bond_link() const {
  Link bond{.index = kBondIndex, .name = "bond0", .kind = "bond", .carrier_losses = bond_losses_};
  for (const Nic& nic : nics_) {
    if (nic.master != kBondIndex || !nic.present) continue;
    bond.up = bond.up || nic.carrier;
    bond.mtu = bond.mtu == 0 ? nic.settings.mtu : std::min(bond.mtu, nic.settings.mtu);
  }
  return bond;
}

Result<std::vector<Link>> Host::links() {
  std::vector<Link> found;
  if (has_bond_) found.push_back(bond_link());
  for (const Nic& nic : nics_) {
    if (nic.present) found.push_back(link_of(nic));
  }
  return found;
}

Result<Link> Host::link(int ifindex) {
  if (has_bond_ && ifindex == kBondIndex) return bond_link();
  const Nic* nic = find(&Nic::ifindex, ifindex);
  return nic == nullptr ? no_device() : Result(link_of(*nic));
}

Result<std::vector<RdmaDevice>> Host::rdma_devices() {
  std::vector<RdmaDevice> found;
  for (const Nic& nic : nics_) {
    if (nic.present && !nic.device.empty())
      found.push_back({nic.device, nic.device_index, "1.0.0-simulated", "roce"});
  }
  return found;
}

Result<RdmaPortState> Host::rdma_port(std::uint32_t device, std::uint32_t /*port*/) {
  const Nic* nic = call(find_device(device));
  if (nic == nullptr) return no_device();
  return RdmaPortState{nic->device == "mlx5_bond_0" ? bond_link().up : nic->carrier, nic->netdev};
}

Result<NamedValues> Host::rdma_counters(std::uint32_t device, std::uint32_t /*port*/) {
  const Nic* nic = call(find_device(device));
  if (nic == nullptr) return no_device();
  if (nic->faults.rdma_errno != 0) return system_error(nic->faults.rdma_errno, "read RDMA counters");
  return rdma_statistics(*nic);
}

Result<int> Host::connected_queue_pairs(std::uint32_t device, std::uint32_t /*port*/) {
  const Nic* nic = find_device(device);
  return nic == nullptr ? no_device() : Result(nic->load.queue_pairs);
}

Result<DriverInfo> Host::driver_info(const std::string& netdev) {
  const Nic* nic = find(&Nic::netdev, netdev);
  return nic == nullptr ? no_device() : Result(DriverInfo{nic->driver(), "1.0.0", "1.0.0-simulated"});
}

const StatNames& Host::names_of(const Nic& nic) {
  StatNames& names = names_[{nic.personality, nic.settings.dcb.pfc.value_or(dcb::Pfc{}).enabled,
                             nic.settings.pause.rx || nic.settings.pause.tx}];
  if (names.size() == 0) {
    for (const auto& [name, value] : ethtool_statistics(nic, true)) names.add(name);
  }
  return names;
}

Result<std::size_t> Host::stat_count(const std::string& netdev) {
  const Nic* nic = find(&Nic::netdev, netdev);
  return nic == nullptr ? no_device() : Result(names_of(*nic).size());
}

Result<StatNames> Host::stat_names(const std::string& netdev, std::size_t count) {
  const Nic* nic = find(&Nic::netdev, netdev);
  if (nic == nullptr) return no_device();
  const StatNames& names = names_of(*nic);
  return names.size() == count ? Result(names) : system_error(EAGAIN, "read statistic names");
}

Result<std::vector<std::uint64_t>> Host::stat_values(const std::string& netdev, std::size_t count) {
  const Nic* nic = call(find(&Nic::netdev, netdev));
  if (nic == nullptr) return no_device();
  std::vector<std::uint64_t> values;
  values.reserve(count);
  for (const auto& [name, value] : ethtool_statistics(*nic, false)) values.push_back(value);
  return values.size() == count ? Result(std::move(values)) : system_error(EAGAIN, "read statistics");
}

Result<std::uint32_t> Host::speed_mbit(const std::string& netdev) {
  constexpr std::uint32_t kSpeed = 400'000;
  const Nic* nic = find(&Nic::netdev, netdev);
  return nic != nullptr && !nic->carrier ? 0 : kSpeed;
}

Result<Pause> Host::pause(const std::string& netdev) {
  const Nic* nic = call(find(&Nic::netdev, netdev));
  if (nic == nullptr) return no_device();
  const bool hidden =
      nic->personality == Personality::ice && nic->settings.dcb.pfc.value_or(dcb::Pfc{}).enabled != 0;
  return hidden ? Pause{} : nic->settings.pause;
}

Result<std::uint16_t> Host::stall_timeout_ms(const std::string& netdev) {
  const Nic* nic = call(find(&Nic::netdev, netdev));
  if (nic == nullptr) return no_device();
  return nic->is_nvidia() ? Result(nic->settings.stall_timeout_ms)
                          : system_error(EOPNOTSUPP, "read the PFC stall timeout");
}

Result<dcb::State> Host::dcb(const std::string& netdev) {
  const Nic* nic = call(find(&Nic::netdev, netdev));
  return nic == nullptr ? no_device() : Result(nic->settings.dcb);
}

int Host::write(Nic& nic, bool is_dcb, const std::function<DcbResult()>& change) {
  call(&nic);
  WriteRecord record{nic, nic.settings, nic.carrier, false, is_dcb};
  DcbResult result;
  if (nic.faults.write_errno != 0 && nic.faults.writes_before_failing-- <= 0) {
    result.status = -nic.faults.write_errno;
  } else if (!nic.faults.ignore_writes) {
    result = change();
  }
  if (result.flaps) flap(nic);
  record.disturbed = result.flaps || nic.settings.mtu != record.before.mtu;
  if (on_write) on_write(record);
  return result.status;
}

Status Host::set_mtu(int ifindex, std::uint32_t mtu) {
  int result = -ENODEV;
  for (Nic& nic : nics_) {
    if (!nic.present || (nic.ifindex != ifindex && nic.master != ifindex) ||
        (result < 0 && result != -ENODEV))
      continue;
    result = write(nic, false, [&] {
      const bool changed = std::exchange(nic.settings.mtu, mtu) != mtu;
      emit(LinkChanged{link_of(nic)});
      return DcbResult{
          0, changed && (nic.personality == Personality::bnxt || nic.personality == Personality::ice)};
    });
  }
  return as_status(result);
}

Status Host::set_pause(const std::string& netdev, Pause pause) {
  Nic* nic = find(&Nic::netdev, netdev);
  if (nic == nullptr) return no_device();
  return as_status(write(*nic, false, [&] {
    const bool ice = nic->personality == Personality::ice;
    if (ice && nic->settings.dcb.pfc.value_or(dcb::Pfc{}).enabled != 0) return DcbResult{-EOPNOTSUPP};
    if (pause.autoneg && nic->is_nvidia()) return DcbResult{-EINVAL};
    return DcbResult{0, std::exchange(nic->settings.pause, pause) != pause && ice};
  }));
}

Status Host::set_stall_timeout_ms(const std::string& netdev, std::uint16_t timeout) {
  Nic* nic = find(&Nic::netdev, netdev);
  if (nic == nullptr) return no_device();
  return as_status(write(*nic, false, [&] {
    const std::uint16_t length = timeout == UINT16_MAX ? 100 : timeout;
    if (!nic->is_nvidia() || (length != 0 && (length < 80 || length > 8000))) return DcbResult{-EINVAL};
    nic->settings.stall_timeout_ms = length;
    return DcbResult{};
  }));
}

Result<int> Host::write_dcb(const std::string& netdev, const dcb::Write& change) {
  Nic* nic = find(&Nic::netdev, netdev);
  if (nic == nullptr) return no_device();
  const bool sets_mode = std::holds_alternative<dcb::SetMode>(change);
  const int status = write(*nic, !sets_mode, [&] { return apply_dcb(*nic, change); });
  if (!sets_mode) emit(DcbChanged{netdev});
  return sets_mode && status != 0 ? 1 : status;
}

int Host::rival_writes(Nic& nic, const dcb::Write& change) {
  nic.count_until(now());
  const DcbResult result = apply_dcb(nic, change);
  if (result.flaps) flap(nic);
  emit(DcbChanged{nic.netdev});
  return result.status;
}

}  // namespace roced::sim
