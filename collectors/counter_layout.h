#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collectors/counter_table.h"

namespace roced {

// Which of a row's lists of names applies.
using NameList = const char* CounterRow::*;

// Where the table's counters lie among one device's names. Worked out once for each set of names, so that a
// sample costs no string work.
class CounterLayout {
 public:
  static constexpr std::size_t kMostRawCounters = 1000;

  CounterLayout() = default;
  CounterLayout(NameList list, const std::vector<std::string_view>& names,
                const std::vector<std::string>& raw_globs);

  [[nodiscard]] Sample sample(std::span<const std::uint64_t> values, Instant time) const;
  [[nodiscard]] bool uses(std::size_t position) const;
  [[nodiscard]] bool provides(Signal signal) const;

 private:
  struct Series {
    SeriesKey key;
    std::uint64_t factor = 1;
    std::vector<std::size_t> positions;
  };
  std::vector<Series> series_;
  std::vector<std::pair<std::string, std::size_t>> raw_;
  bool priorities_share_queues_ = false;
};

// For a source that gives few names, along with their values.
class NamedValueSampler {
 public:
  Sample sample(NameList list, const NamedValues& values, const std::vector<std::string>& raw_globs,
                Instant time);

 private:
  std::vector<std::string> names_;
  CounterLayout layout_;
};

// Adds the series that `into` lacks.
void merge_samples(Sample& into, const Sample& from);

}  // namespace roced
