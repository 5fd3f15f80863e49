#pragma once

#include <optional>
#include <string>

#include "agent/metrics/process.h"
#include "roced/snapshot.h"

namespace roced {

// Prometheus's text format. Pure.
std::string render_metrics(const Snapshot& snapshot, const std::optional<ProcessFigures>& process);

}  // namespace roced
