#include "tests/conformance/device.h"

#include <stdexcept>
#include <utility>

#include "host/linux/linux_host.h"
#include "tests/support/virtual_time.h"

namespace roced::test {
namespace {

class SimulatedDevice : public Device {
 public:
  explicit SimulatedDevice(sim::Personality personality) : nic_(host_.add_nic(personality)) {
    netdev = nic_.netdev;
  }
  HostReader& reader() override { return host_; }
  HostWriter& writer() override { return host_; }
  bool flapped() override {
    clock_.run_for(1s);
    return std::exchange(nic_.carrier_losses, 0) > 0;
  }
  void give_dcbx_to_firmware() override { sim::give_dcbx_to_firmware(nic_, true); }

 private:
  VirtualClock clock_;
  sim::Host host_{clock_};
  sim::Nic& nic_;
};

class LabDevice : public Device {
 public:
  explicit LabDevice(sim::Personality personality) {
    netdev = "lab" + std::to_string(static_cast<int>(personality));
    set("firmware_dcbx", "0");
    set("reset", "1");
    set("flaps", "0");
  }
  HostReader& reader() override { return host_; }
  HostWriter& writer() override { return host_; }
  bool flapped() override {
    const bool any = *host_.read_file(control("flaps")) != "0\n";
    set("flaps", "0");
    return any;
  }
  void give_dcbx_to_firmware() override { set("firmware_dcbx", "1"); }

 private:
  [[nodiscard]] std::string control(const char* name) const {
    return "/sys/kernel/debug/labnic/" + netdev + "/" + name;
  }
  void set(const char* name, const char* value) {
    if (const Status status = host_.write_file(control(name), value); !status)
      throw std::runtime_error(status.error().message);
  }
  LinuxHost host_;
};

}  // namespace

bool Device::has_statistic(const std::string& name) {
  return reader().stat_names(netdev, *reader().stat_count(netdev))->table.find(name + '\0') !=
         std::string::npos;
}

bool in_lab() { return FileHost().exists("/sys/kernel/debug/labnic/lab4"); }

std::unique_ptr<Device> simulated_device(sim::Personality personality) {
  return std::make_unique<SimulatedDevice>(personality);
}

std::unique_ptr<Device> lab_device(sim::Personality personality) {
  return std::make_unique<LabDevice>(personality);
}

}  // namespace roced::test
