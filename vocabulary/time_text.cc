#include "roced/time_text.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>

#include "roced/text.h"

namespace roced {
namespace {

using std::chrono::system_clock;

Error not_a_moment() {
  return {EINVAL, R"(expected a moment, such as 2h (ago), yesterday, 22:15 or "2026-01-31 22:15")"};
}

// "1h30m", "2 hours ago", "-90m"
std::optional<Duration> read_age(std::string text) {
  constexpr auto kWords = std::to_array<std::pair<std::string_view, const char*>>({{"sec", "s"},
                                                                                   {"second", "s"},
                                                                                   {"min", "m"},
                                                                                   {"minute", "m"},
                                                                                   {"hr", "h"},
                                                                                   {"hour", "h"},
                                                                                   {"day", "d"}});
  if (text.ends_with(" ago")) text.erase(text.size() - 4);
  if (text.starts_with("now-")) text.erase(0, 3);
  if (text.starts_with('-')) text.erase(0, 1);
  std::optional<Duration> age;
  for (int parts = 0; !text.empty() && parts < 4; ++parts) {
    const std::size_t next = text.find_first_of("0123456789", text.find_first_not_of("0123456789. "));
    auto part = parse_quantity(text.substr(0, next));
    if (!part || part->unit.empty()) return std::nullopt;
    for (const auto& [word, unit] : kWords) {
      if (part->unit == word || part->unit == std::string(word) + "s") part->unit = unit;
    }
    const auto length = parse_duration(std::to_string(part->number) + part->unit);
    if (!length) return std::nullopt;
    age = age.value_or(0s) + *length;
    text.erase(0, next);
  }
  return text.empty() ? age : std::nullopt;
}

// Takes the first of the formats that fits from the start of `text`.
bool take_part(std::string& text, std::tm& parts, std::initializer_list<const char*> formats) {
  for (const char* format : formats) {
    std::tm read = parts;
    const char* rest = ::strptime(text.c_str(), format, &read);
    // In "jan 31 22:15", 22 is no year.
    if (rest == nullptr || *rest == ':' || read.tm_year < 0) continue;
    parts = read;
    text = rest;
    return true;
  }
  return false;
}

std::tm midnight_of(WallTime time, bool in_utc, int days_later = 0) {
  const std::time_t seconds = system_clock::to_time_t(time);
  std::tm parts{};
  (in_utc ? ::gmtime_r : ::localtime_r)(&seconds, &parts);
  parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
  parts.tm_mday += days_later;
  static_cast<void>(::timegm(&parts));  // which carries the days into the month
  return parts;
}

// False if the text names no day.
bool take_day(std::string& text, std::tm& parts, WallTime now, bool in_utc) {
  for (const auto& [word, days] : {std::pair{std::string_view("today"), 0}, {"yesterday", -1}}) {
    if (!text.starts_with(word)) continue;
    parts = midnight_of(now, in_utc, days);
    text.erase(0, word.size());
    return true;
  }
  const std::tm today = midnight_of(now, in_utc);
  std::tm named = today;
  const bool has_weekday = take_part(text, named, {"last %a", "%a,", "%a"});
  text = trim(text);
  if (take_part(text, parts, {"%Y-%m-%d", "%Y/%m/%d", "%b %d, %Y", "%b %d %Y", "%d %b %Y"})) return true;
  if (take_part(text, parts, {"%b %d", "%d %b"})) {
    if (std::pair(parts.tm_mon, parts.tm_mday) > std::pair(today.tm_mon, today.tm_mday)) --parts.tm_year;
    return true;
  }
  if (has_weekday) parts = midnight_of(now, in_utc, -((today.tm_wday - named.tm_wday + 6) % 7 + 1));
  return has_weekday;
}

Result<WallTime> in_local_zone(const std::tm& parts) {
  std::vector<std::time_t> fitting;
  for (const int summer : {0, 1}) {
    std::tm tried = parts;
    tried.tm_isdst = summer;
    const std::time_t seconds = std::mktime(&tried);
    if (tried.tm_hour == parts.tm_hour && tried.tm_min == parts.tm_min && tried.tm_isdst == summer)
      fitting.push_back(seconds);
  }
  if (fitting.size() == 1) return system_clock::from_time_t(fitting.front());
  return Error{EINVAL, std::string(fitting.empty() ? "the clocks skipped that time"
                                                   : "the clocks showed that time twice") +
                           "; give it with a T and its offset, as in 2026-10-25T02:30+01:00"};
}

struct Moment {
  WallTime time;
  bool names_day = true;
};

// `days_later` counts from the day of `now`, for a time of day alone.
Result<Moment> read_calendar(std::string text, WallTime now, int days_later) {
  const bool in_utc = text.ends_with('z') || text.ends_with("utc") || text.ends_with("gmt");
  if (in_utc) text.erase(text.size() - (text.ends_with('z') ? 1 : 3));
  std::tm parts = midnight_of(now, in_utc, days_later);
  const bool names_day = take_day(text, parts, now, in_utc);
  const bool is_iso = names_day && text.starts_with('t');
  text.erase(0, text.find_first_not_of(names_day ? "t, " : " "));
  const bool has_seconds = take_part(text, parts, {"%I:%M:%S %p", "%H:%M:%S"});
  if (!has_seconds && !take_part(text, parts, {"%I:%M %p", "%I %p", "%H:%M"}) && !names_day)
    return not_a_moment();
  Duration fraction{};
  if (has_seconds && text.starts_with('.')) {
    const std::string digits = text.substr(0, text.find_first_not_of(".0123456789"));
    fraction = parse_duration(digits + "s").value_or(0s);
    text.erase(0, digits.size());
  }
  text = trim(text);

  std::tm zone{};
  const bool has_offset = !text.empty();
  const bool is_full_time = names_day && (has_seconds || text.find(':') == std::string::npos);
  const bool may_be_range = text.starts_with('-') && !is_iso && !is_full_time;
  if (has_offset && (in_utc || !take_part(text, zone, {"%z"}) || !text.empty()) && !may_be_range)
    return not_a_moment();
  if (may_be_range || zone.tm_gmtoff % 900 != 0)
    return Error{EINVAL,
                 "that could be a range, or a time with its offset from UTC; give a range with --since and "
                 "--until, and an offset as in 2026-01-31T07:03-07:00"};
  std::tm normal = parts;
  const std::time_t seconds = ::timegm(&normal);
  // The clock ends in 2262, and February has no 30th.
  if (parts.tm_year < 70 || parts.tm_year > 300 || normal.tm_mday != parts.tm_mday) return not_a_moment();
  const auto time =
      in_utc || has_offset ? system_clock::from_time_t(seconds - zone.tm_gmtoff) : in_local_zone(parts);
  if (!time) return time.error();
  return Moment{*time + fraction, names_day};
}

Result<Moment> read_any(std::string_view text, WallTime now, int days_later = 0) {
  const std::string words = lower(trim(text));
  if (words == "now") return Moment{now};
  if (const auto age = read_age(words)) return Moment{now - *age};
  const std::string_view digits = std::string_view(words).substr(words.starts_with('@') ? 1 : 0);
  if (const auto count = parse_unsigned(digits);
      count && (digits.size() == 10 || digits.size() == 13) && digits[0] <= '4')
    return Moment{WallTime(std::chrono::milliseconds(digits.size() == 10 ? *count * 1000 : *count))};
  if (glob_match("[0-9]*[/.]*[0-9][/.][12][0-9][0-9][0-9]*", words.substr(0, 10)))
    return Error{EINVAL, "the day and the month could be either way round; give the date as 2026-01-31"};
  return read_calendar(words, now, days_later);
}

Result<Moment> last_before(std::string_view text, WallTime limit, WallTime now) {
  auto moment = read_any(text, now);
  if (!moment || moment->names_day) return moment;
  moment = read_any(text, limit);
  return !moment || moment->time <= limit ? moment : read_any(text, limit, -1);
}

Result<Moment> first_after(std::string_view text, WallTime limit) {
  const auto moment = read_any(text, limit);
  return !moment || moment->time > limit ? moment : read_any(text, limit, 1);
}

}  // namespace

Result<WallTime> read_moment(std::string_view text, WallTime now) {
  const auto moment = read_any(text, now);
  return moment ? Result(moment->time) : moment.error();
}

Result<WallTime> read_past_moment(std::string_view text, WallTime now) {
  const auto moment = last_before(text, now, now);
  if (!moment) return moment.error();
  // Another machine's clock may be a little ahead.
  if (moment->time > now + 1min) return Error{EINVAL, format_time(moment->time) + " is in the future"};
  return moment->time;
}

Result<Period> read_period(std::string_view since, std::string_view until, WallTime now) {
  const auto blame = [](const char* option, const Error& error) {
    return Error{EINVAL, option + error.message};
  };
  auto end = until.empty() ? Moment{now} : read_any(until, now);
  if (!end) return blame("--until: ", end.error());
  const auto begin = last_before(since, end->names_day ? std::min(end->time, now) : now, now);
  if (!begin) return blame("--since: ", begin.error());
  if (!end->names_day) end = first_after(until, begin->time);
  if (!end) return blame("--until: ", end.error());
  if (begin->time >= now) return Error{EINVAL, "--since: " + format_time(begin->time) + " is in the future"};
  if (end->time <= begin->time)
    return Error{
        EINVAL, "--until, " + format_time(end->time) + ", is not after --since, " + format_time(begin->time)};
  return Period{begin->time, std::min(end->time, now)};
}

std::optional<WallTime> parse_time(std::string_view text, WallTime now) {
  const auto time = read_moment(text, now);
  return time ? std::optional(*time) : std::nullopt;
}

}  // namespace roced
