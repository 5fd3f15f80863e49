#pragma once

#include <optional>

namespace roced {

struct ProcessFigures {
  double cpu_seconds = 0;
  double start_time = 0;
  double most_descriptors = 0;
  std::optional<double> resident_bytes;
  std::optional<double> open_descriptors;
};

ProcessFigures read_process_figures();

}  // namespace roced
