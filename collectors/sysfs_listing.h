#pragma once

#include <vector>

#include "roced/host.h"

namespace roced {

// Each asks netlink, and falls back on sysfs where netlink is not to be had.
Result<std::vector<Link>> list_links(HostReader& host);
Result<std::vector<RdmaDevice>> list_rdma_devices(HostReader& host);

// Fills in what only netlink gives at once. Opens files under the device.
void describe_from_sysfs(HostReader& host, RdmaDevice& device);

}  // namespace roced
