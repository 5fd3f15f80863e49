#pragma once

#include <optional>

#include "host/linux/netlink.h"
#include "roced/host.h"

namespace roced {

// Decodes a message from RTNLGRP_LINK or RTNLGRP_DCB.
std::optional<HostEvent> parse_route_event(const netlink::Message& message);

}  // namespace roced
