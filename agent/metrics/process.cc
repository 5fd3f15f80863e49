#include "agent/metrics/process.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

#include "roced/time.h"

namespace roced {
namespace {

const double kProcessStartTime = to_seconds(std::chrono::system_clock::now());

std::optional<double> count_descriptors() {
  struct stat status{};
  // Since Linux 6.2 the directory's size is the count, which spares a walk over every client's socket.
  if (::stat("/proc/self/fd", &status) == 0 && status.st_size > 0) return static_cast<double>(status.st_size);
  std::error_code error;
  double count = -1;  // the walk's own
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error); !error && entry != end(entry);
       entry.increment(error))
    ++count;
  return error ? std::nullopt : std::optional(count);
}

}  // namespace

ProcessFigures read_process_figures() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  ProcessFigures figures{.cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
                         .start_time = kProcessStartTime,
                         .most_descriptors = static_cast<double>(limit.rlim_cur),
                         .open_descriptors = count_descriptors()};
  long mapped = 0;
  long resident = 0;
  if (std::ifstream("/proc/self/statm") >> mapped >> resident)
    figures.resident_bytes = static_cast<double>(resident * ::sysconf(_SC_PAGESIZE));
  return figures;
}

}  // namespace roced
