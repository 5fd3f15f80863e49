#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "roced/time.h"

namespace roced {

// The main signals of a port, as they are plotted and recorded.
enum class Trace : std::uint8_t {
  rx_pause_share,
  tx_pause_share,
  rx_bits,
  tx_bits,
  cnps_sent,
  cnps_handled,
  marks,
  errors
};
inline constexpr std::array kTraceNames = {
    "rx_pause_share",       "tx_pause_share",          "rx_bits_per_second", "tx_bits_per_second",
    "cnps_sent_per_second", "cnps_handled_per_second", "marks_per_second",   "errors_per_second"};

struct RingPoint {
  static constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();
  Instant time;
  std::array<float, kTraceNames.size()> values = {kUnknown, kUnknown, kUnknown, kUnknown,
                                                  kUnknown, kUnknown, kUnknown, kUnknown};

  float& operator[](Trace trace) { return values.at(static_cast<std::size_t>(trace)); }
  float operator[](Trace trace) const { return values.at(static_cast<std::size_t>(trace)); }
};

}  // namespace roced
