#pragma once

#include <array>
#include <optional>
#include <string>

#include "roced/snapshot.h"

namespace roced {

// Why a read is made, which decides how much of the budget it may use.
enum class Occasion : std::uint8_t { event, periodic, fast, suspected_storm };

// When one source is next read, and how its reads have gone. Pure.
class SourceClock {
 public:
  struct Wish {
    Instant time = kNever;
    Occasion occasion = Occasion::periodic;
  };

  // As for a device that has never been read. Only the count of errors, and a read in flight, are kept.
  void start_afresh(Instant now);
  // Until a read works, also after a fresh start.
  void keep_stale() { kept_stale_ = true; }
  void set_interval(Duration interval, Instant now);
  // It is stale once it is this far behind its interval, besides the timeout, if that is sooner than two
  // intervals.
  void set_leeway(Duration leeway) { leeway_ = leeway; }
  void ask(Instant now, Occasion occasion);
  void hurry(Instant until, Duration interval);
  void leave_alone_until(Instant time) { left_alone_until_ = std::max(left_alone_until_, time); }

  void begin(Instant now, Occasion occasion);
  void succeed();
  void fail(Instant now, std::string error, std::optional<Duration> hang);
  // The read's result is of no use any more.
  void discard(Instant now);
  // Counts the parts that failed in a read that went well as a whole.
  void count_errors(std::size_t count, std::string error);

  [[nodiscard]] Wish wish(Instant now) const;
  [[nodiscard]] Instant due() const { return life_.due; }
  [[nodiscard]] bool in_flight() const { return in_flight_; }
  [[nodiscard]] bool tried() const { return life_.tried; }
  [[nodiscard]] bool failing() const { return life_.failing; }
  [[nodiscard]] Instant left_alone_until() const { return left_alone_until_; }
  // A read that began after `time` has ended, well or not.
  [[nodiscard]] bool read_since(Instant time) const { return life_.tried && life_.answered >= time; }
  // No answer is to be expected soon. `lane_stuck` says that a hung call is ahead of it.
  [[nodiscard]] bool blocked(Instant now, Duration timeout, bool lane_stuck) const;
  [[nodiscard]] SourceStatus status(Instant now, Duration timeout, bool lane_stuck) const;

 private:
  struct Life {
    Instant due;
    std::optional<Instant> asked;  // by an event
    bool suspects_storm = false;
    Instant last_start;
    Instant answered;                // the start of the last read that ended
    Instant last_good;               // the start of the last read that worked, or of this life
    std::array<Duration, 2> gaps{};  // between good reads, the newest first
    Occasion occasion = Occasion::periodic;
    Instant hurry_until;
    Duration hurried_interval{};
    bool tried = false;
    bool failing = false;
    Duration back_off{};
    std::string last_error;
  };
  Life life_;
  Duration interval_ = 1s;
  Duration leeway_ = 48h;
  Instant left_alone_until_;
  bool kept_stale_ = false;
  bool in_flight_ = false;
  Instant in_flight_since_;
  std::uint64_t errors_ = 0;
};

}  // namespace roced
