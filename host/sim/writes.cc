// Writes to the simulated node, and the faults that they can meet.

#include <algorithm>
#include <bit>

#include "host/sim/host.h"

namespace roced::sim {
namespace {

Status as_status(int result) {
  return result < 0 ? Status(system_error(-result, "simulated write")) : Status();
}

std::vector<dcb::Write> parts_of(const dcb::Write& message) {
  const auto* batch = std::get_if<dcb::AppBatch>(&message);
  if (batch == nullptr) return {message};
  std::vector<dcb::Write> parts;
  parts.reserve(batch->apps.size());
  for (const dcb::App& app : batch->apps) {
    if (batch->deletes) {
      parts.emplace_back(dcb::DeleteApp{app});
    } else {
      parts.emplace_back(dcb::AddApp{app});
    }
  }
  return parts;
}

}  // namespace

void Host::crash_firmware(Nic& nic) {
  clock_.call_at(now() + nic.faults.dies_after, [this, &nic, ifindex = nic.ifindex] {
    if (nic.ifindex != ifindex) return;
    unload_driver(nic);
    if (const auto pause = nic.faults.recovers_after)
      clock_.call_at(now() + *pause, [this, &nic] { load_driver(nic); });
  });
}

int Host::write(Nic& nic, Control control, const std::function<DcbResult()>& change) {
  const Lock lock = control == Control::congestion || control == Control::rdma ? Lock::none : Lock::rtnl;
  if (lock == Lock::rtnl) await_rtnl();
  const Instant began = now();
  if (call(&nic, lock, control == Control::ets || control == Control::pfc ? 10 : 2) == nullptr)
    return -ENODEV;
  const bool trusted_dscp = nic.trusts_dscp();
  WriteRecord record{nic, control, nic.settings, began, nic.carrier};
  DcbResult result;
  if (nic.faults.write_errno != 0 && nic.faults.writes_before_failing-- <= 0) {
    result.status = -nic.faults.write_errno;
  } else if (!nic.faults.ignore_writes) {
    result = change();
  }
  const bool rebuilt =
      nic.settings.mtu != record.before.mtu || (nic.is_nvidia() && nic.trusts_dscp() != trusted_dscp);
  record.surprise = !result.flaps && !rebuilt && nic.faults.flapping_write == control;
  record.disturbed = result.flaps || rebuilt || record.surprise;
  record.fatal = nic.faults.fatal_write == control;
  record.failed =
      result.status < 0 || (control == Control::dcbx && result.status != 0) || nic.faults.ignore_writes;
  if (on_write) on_write(record);
  if (result.flaps || record.surprise) flap(nic, nic.faults.flap_time);
  if (record.fatal) crash_firmware(nic);
  // The world gets a turn between any two messages.
  clock_.sleep_until(now() + 1us);
  return result.status;
}

Status Host::set_mtu(int ifindex, std::uint32_t mtu) {
  int result = -ENODEV;
  for (Nic& nic : nics_) {
    if (!nic.present || (nic.ifindex != ifindex && nic.master != ifindex)) continue;
    result = write(nic, Control::mtu, [&] {
      const bool changes = std::exchange(nic.settings.mtu, mtu) != mtu;
      announce(nic);
      const bool reopens = nic.personality == Personality::bnxt || nic.personality == Personality::ice;
      return DcbResult{0, changes && reopens && nic.parent == nullptr};
    });
    if (result < 0) break;
  }
  if (bond_ && bond_->index == ifindex) emit(LinkChanged{bond_link()});
  return as_status(result);
}

Status Host::set_pause(const std::string& netdev, Pause pause) {
  Nic* nic = find_port(netdev);
  if (nic == nullptr) return no_device();
  return as_status(write(*nic, Control::pause, [&] {
    const bool ice = nic->personality == Personality::ice;
    if (ice && nic->settings.dcb.pfc.value_or(dcb::Pfc{}).enabled != 0) return DcbResult{-EOPNOTSUPP};
    if (pause.autoneg && nic->is_nvidia()) return DcbResult{-EINVAL};
    nic->settings.link_pause = nic->personality == Personality::ionic;
    return DcbResult{0, std::exchange(nic->settings.pause, pause) != pause && ice};
  }));
}

Status Host::set_rings(const std::string& netdev, Rings rings) {
  Nic* nic = find_port(netdev);
  if (nic == nullptr) return no_device();
  return as_status(write(*nic, Control::rings, [&] {
    if (std::max(rings.rx, rings.tx) > 8192) return DcbResult{-EINVAL};
    nic->settings.rings = nic->is_nvidia() ? Rings{std::bit_ceil(rings.rx), std::bit_ceil(rings.tx)} : rings;
    return DcbResult{0, true};
  }));
}

Status Host::set_fec(const std::string& netdev, FecMode mode) {
  Nic* nic = find_port(netdev);
  if (nic == nullptr) return no_device();
  return as_status(write(*nic, Control::fec, [&] {
    nic->settings.fec = mode;
    return DcbResult{0, true};
  }));
}

Status Host::set_stall_timeout_ms(const std::string& netdev, std::uint16_t timeout) {
  Nic* nic = find_port(netdev);
  if (nic == nullptr) return no_device();
  return as_status(write(*nic, Control::tunable, [&] {
    const std::uint16_t length = timeout == UINT16_MAX ? 100 : timeout;
    if (!nic->is_nvidia() || (length != 0 && (length < 80 || length > 8000))) return DcbResult{-EINVAL};
    nic->settings.stall_timeout_ms = length;
    return DcbResult{};
  }));
}

Result<int> Host::write_dcb(const std::string& netdev, const dcb::Write& change) {
  Nic* nic = find_port(netdev);
  if (nic == nullptr) return no_device();
  const Control control = control_of(change);
  ++dcb_messages;
  int status = 0;
  for (const dcb::Write& part : parts_of(change)) {
    if (status == 0) status = write(*nic, control, [&] { return apply_dcb(*nic, part); });
  }
  if (control == Control::dcbx) return status == 0 ? 0 : 1;
  // The kernel reads all the settings for its notification.
  brief_call(nic, kDcbReadCommands);
  emit(DcbChanged{netdev});
  return status;
}

int Host::rival_writes(Nic& nic, const dcb::Write& change) {
  count_traffic();
  const DcbResult result = apply_dcb(nic, change);
  if (result.flaps) flap(nic, nic.faults.flap_time);
  emit(DcbChanged{nic.netdev});
  return result.status;
}

}  // namespace roced::sim
