#pragma once

#include "collectors/counter_layout.h"
#include "roced/host.h"

namespace roced {

// What link events do not carry.
struct LinkDetails {
  std::optional<std::uint32_t> speed_mbit;
  RdmaPortState rdma;
  Sample fec;
};

class LinkCollector {
 public:
  Result<LinkDetails> read(HostReader& host, const Port& port);

 private:
  NamedValueSampler fec_;
};

// Asks RDMA netlink, or sysfs where that is not to be had.
Result<RdmaPortState> read_rdma_port(HostReader& host, const RdmaDevice& device, std::uint32_t port);

}  // namespace roced
