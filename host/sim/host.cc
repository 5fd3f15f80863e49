// What happens to the simulated node: NICs come and go, cables are pulled, bonds form and fail over.

#include "host/sim/host.h"

#include <fmt/core.h>

#include <algorithm>

namespace roced::sim {
namespace {

// As after a driver's load.
NicSettings settings_of(const Nic& nic) {
  if (nic.is_thor2) return thor2_settings();
  if (nic.function == Function::twin) return {.congestion = default_settings(nic.personality).congestion};
  return nic.function == Function::physical ? default_settings(nic.personality) : NicSettings{};
}

std::string device_name(const Nic& nic, std::size_t number) {
  if (nic.function == Function::software) return fmt::format("rxe{}", number);
  if (nic.is_nvidia()) return fmt::format("mlx5_{}", number);
  return fmt::format("{}{}", nic.personality == Personality::bnxt ? "bnxt_re" : "roce", number);
}

}  // namespace

Nic& Host::add(Nic nic) {
  if (!nic.netdev.empty() || nic.function == Function::software) nic.device = device_name(nic, nics_.size());
  if (nic.function != Function::software && !nic.is_subfunction)
    nic.pci = fmt::format("0000:{:02x}:00.0", 0x10 + nics_.size());
  Nic& added = nics_.emplace_back(std::move(nic));
  load_driver(added, 0s);
  return added;
}

Nic& Host::add_nic(Personality personality, const std::string& netdev) {
  return add({.personality = personality,
              .netdev = netdev.empty() ? fmt::format("ens{}np0", nics_.size() + 1) : netdev});
}

Nic& Host::add_virtual_function(Nic& parent, const std::string& netdev) {
  return add({.personality = parent.personality,
              .function = Function::virtual_function,
              .parent = &parent,
              .netdev = netdev});
}

Nic& Host::add_subfunction(Nic& parent, const std::string& netdev) {
  return add({.personality = parent.personality,
              .function = Function::virtual_function,
              .parent = &parent,
              .is_subfunction = true,
              .netdev = netdev});
}

Nic& Host::add_twin(Nic& first) {
  return add({.personality = first.personality,
              .function = Function::twin,
              .parent = &first,
              .netdev = fmt::format("ens{}np0", nics_.size() + 1)});
}

Nic& Host::add_thor2() {
  return add({.personality = Personality::bnxt,
              .is_thor2 = true,
              .netdev = fmt::format("ens{}np0", nics_.size() + 1)});
}

void Host::enter_switchdev(Nic& nic, Nic* second) {
  constexpr std::uint32_t kPorts = 17;
  nic.eswitch_ports = kPorts;
  replace_device(nic, nic.device);
  if (second == nullptr) return;
  second->eswitch_ports = kPorts;
  second->lag_owner = &nic;
  replace_device(*second, "");
}

std::uint32_t Host::rdma_ports(const Nic& nic) const {
  const auto peers = std::ranges::count(nics_, &nic, &Nic::lag_owner);
  return std::max(1U, nic.eswitch_ports * static_cast<std::uint32_t>(1 + peers));
}

Nic& Host::add_soft_roce(Nic& parent) {
  return add({.personality = Personality::generic, .function = Function::software, .parent = &parent});
}

std::vector<const Nic*> Host::functions_of(const Nic& parent) const {
  std::vector<const Nic*> functions;
  for (const Nic& nic : nics_) {
    if (nic.parent == &parent && nic.function == Function::virtual_function) functions.push_back(&nic);
  }
  return functions;
}

void Host::emit(HostEvent event) {
  clock_.call_at(now(), [this, event = std::move(event)] {
    if (on_event) on_event(event);
  });
}

void Host::announce(const Nic& nic) {
  if (nic.present && nic.shows_netdev()) emit(LinkChanged{link_of(nic)});
}

void Host::changed() const {
  if (on_change) on_change();
}

void Host::count_traffic() {
  all_counted_ = now();
  for (Nic& nic : nics_) nic.count_until(now());
}

void Host::set_load(Nic& nic, const Load& load) {
  nic.count_until(now());
  nic.load = load;
  changed();
}

void Host::set_cable(Nic& nic, bool plugged) {
  nic.cable = plugged;
  update_carrier(nic);
}

void Host::set_admin_up(Nic& nic, bool up) {
  nic.admin_up = up;
  update_carrier(nic);
}

void Host::move_to_pod(Nic& nic) {
  nic.in_pod = true;
  emit(LinkRemoved{nic.ifindex, true});
}

void Host::update_carrier(Nic& nic) {
  const bool carrier =
      nic.present && nic.admin_up &&
      (nic.parent == nullptr ? nic.cable && now() >= nic.flapping_until : nic.parent->carrier);
  if (carrier == nic.carrier) return;
  nic.count_until(now());
  nic.carrier = carrier;
  nic.carrier_since = now();
  ++(carrier ? nic.carrier_gains : nic.carrier_losses);
  announce(nic);
  for (Nic& function : nics_) {
    if (function.parent == &nic) update_carrier(function);
  }
  if (nic.master != 0) update_bond();
  if (nic.master != 0 && carrier && rejoin_time > 0s)
    clock_.call_at(now() + rejoin_time, [this] { update_bond(); });
  changed();
}

void Host::flap(Nic& nic, Duration time) {
  nic.flapping_until = now() + time;
  update_carrier(nic);
  clock_.call_at(nic.flapping_until, [this, &nic] { update_carrier(nic); });
}

// Its connections and its RDMA defaults go with the old device.
void Host::replace_device(Nic& nic, const std::string& name) {
  nic.count_until(now());
  nic.device = name;
  nic.device_index = ++last_device_index_;
  nic.load = {};
  nic.counts[Count::requests] = 0;
  nic.settings.tos = 0;
  nic.settings.traffic_class = -1;
  nic.settings.roce_v2 = true;
  emit(RdmaDevicesChanged{});
}

void Host::add_bond(const std::vector<std::size_t>& members, bool shared_device) {
  bond_ = Link{.index = ++last_ifindex_, .name = "bond0", .kind = "bond", .carrier_losses = 0};
  const Nic& first = nics_.at(members.front());
  for (const std::size_t index : members) {
    Nic& member = nics_.at(index);
    member.master = bond_->index;
    member.settings.mtu = first.settings.mtu;
    if (member.carrier && !serves_bond(member))
      clock_.call_at(member.carrier_since + rejoin_time, [this] { update_bond(); });
    if (!shared_device) continue;
    member.lag_owner = &member == &first ? nullptr : &first;
    replace_device(member, &member == &first ? "mlx5_bond_0" : "");
  }
  update_bond();
}

void Host::end_lag() {
  for (std::size_t number = 0; number < nics_.size(); ++number) {
    Nic& nic = nics_[number];
    if (nic.lag_owner == nullptr && nic.device != "mlx5_bond_0") continue;
    nic.lag_owner = nullptr;
    replace_device(nic, device_name(nic, number));
  }
}

void Host::remove_bond() {
  if (!bond_) return;
  end_lag();
  for (Nic& nic : nics_) {
    if (std::exchange(nic.master, 0) != 0) announce(nic);
  }
  emit(LinkRemoved{bond_->index});
  bond_.reset();
  active_member_ = nullptr;
  changed();
}

bool Host::serves_bond(const Nic& member) const {
  return member.master != 0 && member.carrier && now() - member.carrier_since >= rejoin_time;
}

void Host::set_active_member(const Nic& member) {
  if (!serves_bond(member)) return;
  active_member_ = &member;
  update_bond();
}

void Host::update_bond() {
  if (!bond_) return;
  if (active_member_ == nullptr || !serves_bond(*active_member_)) {
    const auto working = std::ranges::find_if(nics_, [&](const Nic& nic) { return serves_bond(nic); });
    active_member_ = working == nics_.end() ? nullptr : &*working;
  }
  if (bond_->up && active_member_ == nullptr) ++*bond_->carrier_losses;
  bond_->up = active_member_ != nullptr;
  emit(LinkChanged{bond_link()});
  for (const Nic& nic : nics_) {
    if (nic.master != 0) announce(nic);
  }
  changed();
}

void Host::unload_driver(Nic& nic) {
  if (!nic.present) return;
  for (Nic& function : nics_) {
    if (function.parent == &nic) unload_driver(function);
  }
  nic.count_until(now());
  nic.present = nic.carrier = false;
  nic.load = {};
  if (!nic.netdev.empty()) emit(LinkRemoved{nic.ifindex});
  emit(RdmaDevicesChanged{});
  if (std::exchange(nic.master, 0) != 0) {
    end_lag();
    update_bond();
  }
  changed();
}

// mlx5 keeps its port counters in firmware, so they carry on.
void Host::load_driver(Nic& nic, Duration carrier_after) {
  if (nic.present && nic.ifindex != 0) return;
  nic.present = true;
  nic.carrier = false;
  nic.ifindex = ++last_ifindex_;
  nic.settings = settings_of(nic);
  nic.carrier_losses = nic.carrier_gains = 0;
  nic.loaded = nic.counted_until = now();
  if (!nic.is_nvidia() || nic.parent != nullptr) nic.counts = {};
  announce(nic);
  replace_device(nic, nic.device);
  flap(nic, carrier_after);
  for (Nic& function : nics_) {
    if (function.parent == &nic) load_driver(function);
  }
  changed();
}

void Host::rename(Nic& nic, const std::string& name) {
  nic.netdev = name;
  announce(nic);
}

void Host::churn() {
  const int number = churns_++ % std::max(unrelated_links, 1);
  emit(LinkChanged{{.index = kFirstUnrelatedLink + number,
                    .name = fmt::format("veth{}", number),
                    .kind = "veth",
                    .up = churns_ % 2 == 0}});
}

Link Host::link_of(const Nic& nic) const {
  const bool is_port = nic.function == Function::physical || nic.function == Function::twin;
  const bool is_second_uplink = nic.eswitch_ports != 0 && nic.lag_owner != nullptr;
  return {.index = nic.ifindex,
          .name = nic.netdev,
          .address = nic.pci,
          .phys_port_name = !is_port           ? ""
                            : is_second_uplink ? "p1"
                                               : "p0",
          .phys_switch_id = !is_port           ? ""
                            : is_second_uplink ? nic.lag_owner->pci
                                               : nic.wire().pci,
          .master = nic.master,
          .up = nic.carrier,
          .admin_up = nic.admin_up,
          .serves_bond = nic.master == 0 || serves_bond(nic),
          .standby = nic.lacp == Lacp::unused ? nic.master != 0 && active_member_ != &nic
                                              : nic.lacp != Lacp::aggregated,
          .lacp = nic.lacp,
          .mtu = nic.settings.mtu,
          .carrier_losses = nic.carrier_losses,
          .carrier_gains = nic.carrier_gains};
}

Link Host::bond_link() const {
  Link bond = bond_.value();
  for (const Nic& nic : nics_) {
    if (nic.master != 0) bond.mtu = bond.mtu == 0 ? nic.settings.mtu : std::min(bond.mtu, nic.settings.mtu);
  }
  return bond;
}

}  // namespace roced::sim
