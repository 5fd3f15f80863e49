#pragma once

#include "host/linux/linux_host.h"

namespace roced {

// The kernel as an application sees it too. Only rocectl links this, which keeps libibverbs and its
// providers out of the daemon.
class VerbsHost : public LinuxHost {
 public:
  Result<VerbsPort> verbs_port(const std::string& device, std::uint32_t port) override;
};

}  // namespace roced
