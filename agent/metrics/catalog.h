#pragma once

#include <cstdint>
#include <span>

namespace roced {

// A metric that is not a hardware counter; those are in the counter table. It is a counter if its name ends
// in _total, and otherwise a gauge.
struct MetricEntry {
  const char* name;
  const char* labels;  // beyond the port's, which every roce_ metric has; separated by spaces
  const char* help;
};

std::span<const MetricEntry> metric_catalog();

}  // namespace roced
