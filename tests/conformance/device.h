#pragma once

#include <memory>
#include <string>

#include "host/sim/nic.h"
#include "roced/host.h"

namespace roced::test {

// One NIC with its driver's defaults, in the simulator or in the lab.
class Device {
 public:
  virtual ~Device() = default;
  virtual HostReader& reader() = 0;
  virtual HostWriter& writer() = 0;
  // Since the last call.
  virtual bool flapped() = 0;
  virtual void give_dcbx_to_firmware() = 0;

  // The driver's status byte.
  int write(const dcb::Write& change) { return *writer().write_dcb(netdev, change); }
  dcb::State state() { return *reader().dcb(netdev); }
  Pause pause() { return *reader().pause(netdev); }
  bool has_statistic(const std::string& name);

  std::string netdev;
};

// True in the guest, once labnic has been loaded with nics=generic,mlx5,ofed,bnxt,ice.
bool in_lab();
std::unique_ptr<Device> simulated_device(sim::Personality personality);
std::unique_ptr<Device> lab_device(sim::Personality personality);

}  // namespace roced::test
