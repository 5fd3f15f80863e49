#pragma once

#include <functional>
#include <vector>

#include "host/linux/descriptor.h"
#include "roced/host.h"

namespace roced {

// A non-blocking socket on which the kernel announces things. The loop waits for it to be readable.
class EventSocket {
 public:
  // Link and DCB changes.
  static Result<EventSocket> open_route();
  // RDMA devices coming, going and being renamed. uevents work on every kernel and, unlike RDMA netlink's
  // monitor, do not pin ib_core.
  static Result<EventSocket> open_uevents();
  // Received LLDP frames. Needs CAP_NET_RAW; nothing is ever sent.
  static Result<EventSocket> open_lldp();

  [[nodiscard]] int descriptor() const { return socket_.get(); }
  // Reads a bounded batch, so that a burst cannot starve the loop.
  [[nodiscard]] std::vector<HostEvent> receive() const;
  // Lets LLDP's multicast address through the NIC's filter. Takes RTNL.
  [[nodiscard]] Status accept_lldp_on(int ifindex) const;

 private:
  enum class Kind : std::uint8_t { route, uevents, lldp };
  EventSocket(Kind kind, Descriptor socket) : kind_(kind), socket_(std::move(socket)) {}
  static Result<EventSocket> open_netlink(Kind kind, int protocol, std::uint32_t groups);

  Kind kind_;
  Descriptor socket_;
};

}  // namespace roced
