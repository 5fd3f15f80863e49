#include "agent/sampling/source_clock.h"

#include <algorithm>

#include "roced/text.h"

namespace roced {

void SourceClock::start_afresh(Instant now) {
  life_ = {.due = now, .asked = now, .last_good = now};
  left_alone_until_ = {};
}

void SourceClock::set_interval(Duration interval, Instant now) {
  if (interval < interval_) life_.due = std::min(life_.due, now + interval);
  if (interval != interval_) life_.gaps = {};
  interval_ = interval;
}

void SourceClock::ask(Instant now, Occasion occasion) {
  life_.due = std::min(life_.due, now);
  if (occasion == Occasion::event && !life_.asked) life_.asked = now;
  if (occasion == Occasion::suspected_storm) life_.suspects_storm = true;
}

void SourceClock::hurry(Instant until, Duration interval) {
  life_.hurry_until = until;
  life_.hurried_interval = interval;
}

SourceClock::Wish SourceClock::wish(Instant now) const {
  if (in_flight_) return {};
  Wish wish{life_.due, life_.asked ? Occasion::event : Occasion::periodic};
  if (life_.suspects_storm) wish.occasion = Occasion::suspected_storm;
  if (now < std::min(life_.hurry_until, life_.due) && life_.last_start + life_.hurried_interval < life_.due)
    wish = {life_.last_start + life_.hurried_interval, Occasion::fast};
  wish.time = std::max(wish.time, left_alone_until_);
  return wish;
}

void SourceClock::begin(Instant now, Occasion occasion) {
  // On a grid, so that all ports share one wake-up and a late read does not delay the next.
  const Duration nearly_due = std::min<Duration>(interval_ / 10, 100ms);
  life_.due = Instant((now.time_since_epoch() + nearly_due) / interval_ * interval_ + interval_);
  life_.suspects_storm = false;
  life_.asked.reset();
  life_.last_start = in_flight_since_ = now;
  life_.occasion = occasion;
  in_flight_ = true;
}

void SourceClock::succeed() {
  const Duration gap = life_.last_start - life_.last_good;
  // An event's read comes early, which says nothing about the pace; a late one does.
  if (life_.tried && (life_.occasion == Occasion::fast || gap > interval_ * 11 / 10)) {
    life_.gaps = {gap, life_.gaps[0]};
  } else {
    life_.gaps = {};
  }
  life_.last_good = life_.answered = life_.last_start;
  life_.tried = true;
  life_.failing = kept_stale_ = false;
  life_.back_off = {};
  in_flight_ = false;
}

void SourceClock::fail(Instant now, std::string error, std::optional<Duration> hang) {
  count_errors(1, std::move(error));
  life_.answered = life_.last_start;
  life_.tried = life_.failing = true;
  // After a hang the pause is at least as long as the hang, so that one NIC cannot take most of RTNL.
  life_.back_off =
      std::min<Duration>(std::max(life_.back_off * 2, hang.value_or(250ms)), hang ? 15min : 1min);
  leave_alone_until(now + life_.back_off);
  in_flight_ = false;
}

void SourceClock::discard(Instant now) {
  in_flight_ = false;
  ask(now, Occasion::event);
}

void SourceClock::count_errors(std::size_t count, std::string error) {
  errors_ += count;
  life_.last_error = std::move(error);
}

bool SourceClock::blocked(Instant now, Duration timeout, bool lane_stuck) const {
  if (life_.failing) return true;
  if (in_flight_) return now - in_flight_since_ >= timeout;
  return now >= life_.due && (lane_stuck || now < left_alone_until_);
}

SourceStatus SourceClock::status(Instant now, Duration timeout, bool lane_stuck) const {
  const Duration age = now - life_.last_good;
  const Duration limit = std::min(3 * interval_, interval_ + leeway_) + timeout;
  // Two long gaps in a row keep it stale between reads, so that an alert on it can fire.
  const bool behind =
      age > limit || std::ranges::min(life_.gaps) > limit || (life_.asked && now - *life_.asked >= timeout);
  const Duration pace = life_.gaps[0] == 0s ? interval_ : life_.gaps[0];
  SourceStatus status{.stale = behind || kept_stale_ || blocked(now, timeout, lane_stuck),
                      .errors = errors_,
                      .last_error = life_.last_error,
                      .interval = age > 2 * interval_ ? std::max(pace, age) : pace,
                      .age = age};
  if (behind && !life_.failing)
    status.last_error = "last read " + format_duration(age) + " ago; the driver is slow, or RTNL is taken";
  return status;
}

}  // namespace roced
