#pragma once

#include "collectors/counter_layout.h"
#include "roced/host.h"

namespace roced {

struct PcieDetails {
  PcieLink link;
  Sample errors;
};

class PcieCollector {
 public:
  PcieDetails read(HostReader& host, const Port& port);

 private:
  NamedValueSampler errors_;
};

PcieLink read_pcie_link(HostReader& host, const std::string& directory);
// The totals of the device's AER files; empty without AER.
NamedValues read_aer_totals(HostReader& host, const std::string& directory);

}  // namespace roced
