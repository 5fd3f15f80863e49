#include "agent/sampling/scheduler.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/log/log.h"
#include "roced/text.h"

namespace roced {
namespace {

constexpr Duration kLongestRound = 20ms;

// Each owner's account for writes and for single stalls. It is paid off like any other, but holds no read
// back.
ReadBudget::Account loan_of(int owner) { return {owner, -1, 0.05}; }

// When the budget is short, settings can wait a little longer than counters.
ReadBudget::Account account_of(int owner, Source kind) {
  return {owner, static_cast<int>(kind), kind == Source::ethtool || kind == Source::mac ? 3.0 : 1.0};
}

// For suspected storms. It is paid like an owner of its own, so that it fills again however busy its port is.
ReadBudget::Account reserve_of(int owner) { return {-owner}; }

}  // namespace

Scheduler::Scheduler(Runtime& runtime, HostReader& host, const Config& config,
                     std::function<void()> on_progress)
    : runtime_(runtime), host_(host), config_(config), on_progress_(std::move(on_progress)) {
  on_config_changed();
}

void Scheduler::on_config_changed() { budget_.set_share(config_.read_budget, runtime_.now()); }

Scheduler::Owner& Scheduler::owner_named(const std::string& name) {
  Owner& owner = owners_[name];
  if (owner.number == 0) owner.number = ++last_owner_;
  return owner;
}

Scheduler::Entry* Scheduler::find(const std::string& owner, Source kind) const {
  const auto found = owners_.find(owner);
  Entry* entry =
      found == owners_.end() ? nullptr : found->second.entries.at(static_cast<std::size_t>(kind)).get();
  return entry != nullptr && entry->spec ? entry : nullptr;
}

void Scheduler::set(SourceSpec spec) {
  const Instant now = runtime_.now();
  Owner& owner = owner_named(spec.owner);
  EntryRef& entry = owner.entries.at(static_cast<std::size_t>(spec.kind));
  if (!entry) entry = std::make_shared<Entry>(Entry{.account = account_of(owner.number, spec.kind)});
  if (!entry->spec) {
    active_.push_back(entry);
    entry->clock.start_afresh(now);
  }
  entry->told_of_trouble = false;
  ++entry->generation;
  entry->clock.set_interval(spec.interval, now);
  entry->clock.set_leeway(2 * spec.interval);
  entry->clock.ask(now, Occasion::event);
  entry->spec = std::move(spec);
}

void Scheduler::remove(const std::string& owner, Source kind) {
  Entry* entry = find(owner, kind);
  if (entry == nullptr) return;
  const Instant now = runtime_.now();
  if (entry->clock.status(now, config_.read_timeout, lane_stuck(*entry, now)).stale)
    entry->clock.keep_stale();
  ++entry->generation;
  entry->spec.reset();
  std::erase_if(active_, [&](const EntryRef& one) { return one.get() == entry; });
}

void Scheduler::remove_all(const std::string& owner) {
  for (std::size_t kind = 0; kind < kSourceNames.size(); ++kind) remove(owner, static_cast<Source>(kind));
}

void Scheduler::forget(const std::string& owner) {
  remove_all(owner);
  owners_.erase(owner);
}

void Scheduler::ask(const std::string& owner, Source kind, Occasion occasion, Duration after) {
  Entry* entry = find(owner, kind);
  if (entry == nullptr) return;
  entry->clock.ask(runtime_.now() + after, occasion);
  entry->told_of_trouble = false;  // whoever asks is told again if no answer is to be expected
}

void Scheduler::hurry(const std::string& owner, Source kind, Instant until) {
  if (Entry* entry = find(owner, kind)) entry->clock.hurry(until, config_.fast_interval);
}

void Scheduler::set_interval(const std::string& owner, Source kind, Duration interval) {
  if (Entry* entry = find(owner, kind)) entry->clock.set_interval(interval, runtime_.now());
}

void Scheduler::count_errors(const std::string& owner, Source kind, const std::vector<Error>& errors) {
  Entry* entry = errors.empty() ? nullptr : find(owner, kind);
  if (entry == nullptr) return;
  if (entry->clock.status(runtime_.now(), config_.read_timeout, false).errors == 0)
    log::warning(entry->spec->label + ": " + errors.front().message + "; backing off");
  entry->clock.count_errors(errors.size(), errors.front().message);
  totals_[name_of(kind)].errors += errors.size();
}

const Scheduler::Entry* Scheduler::read_ahead_of(const Entry& entry) const {
  const Entry* other = entry.spec->waits_for ? find(entry.spec->owner, *entry.spec->waits_for) : nullptr;
  return other != nullptr && other->clock.in_flight() ? other : nullptr;
}

bool Scheduler::is_suspended(const Entry& entry) const {
  return read_ahead_of(entry) != nullptr || (entry.spec->suspended && entry.spec->suspended());
}

bool Scheduler::lane_stuck(const Entry& entry, Instant now) const {
  const Entry* ahead = entry.clock.due() <= now ? read_ahead_of(entry) : nullptr;
  if (ahead != nullptr && ahead->clock.blocked(now, config_.read_timeout, false)) return true;
  return entry.spec->lane == Lane::rtnl && rtnl_busy_since_ &&
         now - *rtnl_busy_since_ >= config_.read_timeout;
}

// The burst is what the share allows in ten seconds. Each owner may borrow its part of it for events.
Duration Scheduler::part() const {
  return from_seconds(config_.read_budget * 10 / static_cast<double>(owners_.size()));
}

Instant Scheduler::own_account_allows(const Entry& entry, Occasion occasion, Instant now) {
  const Duration allowance = occasion == Occasion::event  ? part()
                             : occasion == Occasion::fast ? 0s
                                                          : part() / 4;
  return budget_.available_at(entry.account, allowance, now);
}

Instant Scheduler::affordable_at(const Entry& entry, Occasion occasion, Instant now) {
  const Instant own = own_account_allows(entry, occasion, now);
  const bool is_suspect = occasion == Occasion::suspected_storm;
  if (!is_suspect && !entry.spec->warns_of_storms) return own;
  return std::min(
      own, budget_.available_at(reserve_of(entry.account.owner), is_suspect ? part() : part() / 2, now));
}

bool Scheduler::awaits_budget(const std::string& owner, Source kind) {
  const Entry* entry = find(owner, kind);
  if (entry == nullptr) return false;
  const Instant now = runtime_.now();
  const SourceClock::Wish wish = entry->clock.wish(now);
  return wish.time <= now - 500ms && affordable_at(*entry, wish.occasion, now) > now;
}

Duration Scheduler::cost(const std::string& owner, Source kind) const {
  const Entry* entry = find(owner, kind);
  return entry == nullptr ? Duration() : std::ranges::min(entry->costs);
}

// Handing a job to the lane and back costs more CPU than such a read.
void Scheduler::start_rest_of_round(Source kind, Instant now) {
  constexpr Duration kQuick = 5ms;
  Duration left = kLongestRound;
  const Duration of_new_port = read_costs_.contains(kind) ? read_costs_.at(kind) : kQuick;
  for (const EntryRef& entry : active_) {
    const Duration cost = entry->clock.tried() ? entry->costs[0] : of_new_port;
    if (entry->spec->kind != kind || cost > std::min(kQuick, left)) continue;
    const SourceClock::Wish wish = entry->clock.wish(now);
    if (wish.time > now || affordable_at(*entry, wish.occasion, now) > now) continue;
    if (is_suspended(*entry)) continue;
    left -= cost;
    start(entry, wish.occasion, now);
  }
}

// One at a time, so that what each has taught can call off the next. Only a long queue, as when hundreds of
// ports are configured at boot, goes in rounds: the loop looks at every port after each.
void Scheduler::start_errands() {
  constexpr std::size_t kLongQueue = 32;
  const auto cost_of_next = [this] {
    const auto known = errand_costs_.find(errands_.front().sort);
    return known == errand_costs_.end() ? 2 * kLongestRound : std::max(known->second, kLongestRound / 16);
  };
  Duration left = kLongestRound;
  do {
    left -= cost_of_next();
    start(std::move(errands_.front()), Lane::rtnl);
    errands_.pop_front();
  } while (errands_.size() > kLongQueue && cost_of_next() <= left);
}

void Scheduler::watch_for_trouble(Entry& entry, Instant now) {
  if (entry.told_of_trouble || !entry.clock.blocked(now, config_.read_timeout, lane_stuck(entry, now)))
    return;
  entry.told_of_trouble = true;
  if (entry.spec->on_trouble) entry.spec->on_trouble(std::nullopt);
}

Instant Scheduler::tick() {
  const Instant now = runtime_.now();
  Instant wake = kNever;
  EntryRef first;
  SourceClock::Wish first_wish{errands_.empty() ? kNever : errands_.front().asked};
  for (const EntryRef& entry : active_) {
    watch_for_trouble(*entry, now);
    const bool takes_rtnl = entry->spec->lane == Lane::rtnl;
    SourceClock::Wish wish = entry->clock.wish(now);
    if (stopped_ || wish.time == kNever || (takes_rtnl && rtnl_busy_since_)) continue;
    const Instant possible =
        wish.time > now || !takes_rtnl ? wish.time : affordable_at(*entry, wish.occasion, now);
    if (possible > now) {
      // A fast read that cannot be afforded must not hold up the one that is due after it.
      wake = std::min({wake, possible, wish.occasion == Occasion::fast ? entry->clock.due() : kNever});
    } else if (is_suspended(*entry)) {
      continue;
    } else if (!takes_rtnl) {
      start(entry, wish.occasion, now);
    } else {
      // The longest waiting goes first, but a slow one lets the quick ones pass.
      wish.time += 4 * entry->costs[0];
      if (wish.time < first_wish.time) std::tie(first, first_wish) = std::tie(entry, wish);
    }
  }
  if (first) {
    start(first, first_wish.occasion, now);
    if (first->spec->in_rounds) start_rest_of_round(first->spec->kind, now);
  } else if (!errands_.empty() && !rtnl_busy_since_) {
    start_errands();
  }
  return wake;
}

void Scheduler::run_timed(Lane lane, std::function<void(HostReader&)> work, std::function<void(Cost)> done) {
  if (lane == Lane::rtnl) {
    if (rtnl_jobs_ == 0) rtnl_busy_since_ = runtime_.now();
    ++rtnl_jobs_;
  }
  runtime_.run(
      lane,
      [&host = host_, work = std::move(work)] {
        const Instant start = host.now();
        const RtnlTime before = host.rtnl_time();
        work(host);
        const RtnlTime after = host.rtnl_time();
        return std::pair(host.now() - start,
                         RtnlTime{after.held - before.held, after.waited - before.waited});
      },
      [this, lane, done = std::move(done)](const std::pair<Duration, RtnlTime>& times) {
        const auto& [elapsed, rtnl] = times;
        if (lane == Lane::rtnl && --rtnl_jobs_ == 0) rtnl_busy_since_.reset();
        rtnl_time_ = {rtnl_time_.held + rtnl.held, rtnl_time_.waited + rtnl.waited};
        done({elapsed - rtnl.waited, rtnl.held});
        if (!runtime_.more_are_done()) on_progress_();
      });
}

void Scheduler::run_once(const std::string& owner, Lane lane, std::function<void(HostReader&)> work,
                         std::function<void()> done, std::string sort) {
  Errand errand{loan_of(owner_named(owner).number), runtime_.now(), std::move(work), std::move(done),
                std::move(sort)};
  if (lane == Lane::rtnl) {
    errands_.push_back(std::move(errand));
  } else {
    start(std::move(errand), lane);
  }
}

void Scheduler::start(Errand errand, Lane lane) {
  run_timed(lane, std::move(errand.work),
            [this, account = errand.account, done = std::move(errand.done),
             sort = std::move(errand.sort)](Cost cost) {
              budget_.charge(account, cost.rtnl, 2 * config_.read_timeout, runtime_.now());
              // It falls slowly, since a write that is skipped costs nothing.
              if (!sort.empty()) errand_costs_[sort] = std::max(cost.own, errand_costs_[sort] * 15 / 16);
              done();
            });
}

void Scheduler::start(const EntryRef& entry, Occasion occasion, Instant now) {
  entry->draws_on_reserve =
      own_account_allows(*entry, occasion, now) > now && entry->spec->lane == Lane::rtnl;
  entry->clock.begin(now, occasion);
  run_read(entry, entry->spec->lane, entry->spec->prepare(occasion), {});
}

void Scheduler::run_read(const EntryRef& entry, Lane lane, ReadJob job, Duration spent) {
  const auto result = std::make_shared<ReadResult>();
  run_timed(
      lane, [result, job = std::move(job)](HostReader& host) { *result = job(host); },
      [this, entry, result, lane, spent, generation = entry->generation](Cost cost) {
        if (lane == Lane::rtnl) charge(*entry, cost.rtnl);
        if (generation != entry->generation) {
          entry->clock.discard(runtime_.now());
        } else if (result->rest && cost.own < config_.read_timeout) {
          run_read(entry, Lane::device, std::move(result->rest), cost.own);
        } else {
          finish(*entry, *result, spent + cost.own);
        }
      });
}

void Scheduler::charge(Entry& entry, Duration held) {
  // A hang is paid for by its own port's back-off.
  if (held >= config_.read_timeout) return;
  const Instant now = runtime_.now();
  const ReadBudget::Account loan = loan_of(entry.account.owner);
  const ReadBudget::Account payer = entry.draws_on_reserve ? reserve_of(entry.account.owner) : entry.account;
  const Duration most_loan = 2 * config_.read_timeout;
  // Waiting for the lock can look like holding it. But waits differ in length, and a driver's cost repeats.
  const bool repeats = std::chrono::abs(held - entry.costs[0]) < held / 4;
  const bool is_stall = !repeats && held > 10 * std::ranges::min(entry.costs) + 50ms &&
                        budget_.debt(loan, now) + held <= most_loan;
  budget_.charge(is_stall ? loan : payer, held, is_stall ? most_loan : config_.read_timeout, now);
  entry.costs = {held, entry.costs[0]};
  if (entry.spec) read_costs_[entry.spec->kind] = held;
}

void Scheduler::finish(Entry& entry, const ReadResult& result, Duration time) {
  const SourceSpec& spec = *entry.spec;
  ReadTotals& totals = totals_[name_of(spec.kind)];
  ++totals.reads;
  totals.time += time;
  const bool hung = time >= config_.read_timeout;
  if (result.status && !hung) {
    if (entry.clock.failing())
      log::info(fmt::format("{}: {} can be read again", spec.label, name_of(spec.kind)));
    entry.clock.succeed();
    entry.told_of_trouble = false;
    result.deliver();
    return;
  }
  ++totals.errors;
  const Error error =
      result.status ? Error{ETIMEDOUT, "the read took " + format_duration(time)} : result.status.error();
  if (!entry.clock.failing())
    log::warning(fmt::format("{}: {}: {}; backing off", spec.label, name_of(spec.kind), error.message));
  // Discovery remembers what a driver has once answered, and other ports depend on it, so it gets a second
  // try.
  const bool pays_for_hang = hung && (!spec.owner.empty() || entry.clock.failing());
  entry.clock.fail(runtime_.now(), error.message, pays_for_hang ? std::optional(time) : std::nullopt);
  entry.told_of_trouble = true;
  // Whatever hung this read would hang the port's others, and those hold RTNL against everyone.
  for (const EntryRef& other : owners_.at(spec.owner).entries) {
    if (!hung || spec.owner.empty() || !other || !other->spec) continue;
    if (spec.stands_apart ? other->spec->waits_for == spec.kind : other->spec->lane == Lane::rtnl)
      other->clock.leave_alone_until(entry.clock.left_alone_until());
  }
  // Late values are still values. Delivering them can replace the source.
  const auto on_trouble = spec.on_trouble;
  if (result.deliver) result.deliver();
  if (on_trouble) on_trouble(error);
}

bool Scheduler::answered_since(const std::string& owner, Source kind, Instant time) const {
  const Entry* entry = find(owner, kind);
  const Instant now = runtime_.now();
  return entry == nullptr || entry->clock.read_since(time) ||
         entry->clock.blocked(now, config_.read_timeout, lane_stuck(*entry, now));
}

bool Scheduler::all_answered() const {
  return std::ranges::all_of(active_, [&](const EntryRef& entry) {
    return entry->spec->stands_apart || answered_since(entry->spec->owner, entry->spec->kind, {});
  });
}

std::vector<SourceStatus> Scheduler::statuses(const std::string& owner) const {
  std::vector<SourceStatus> found;
  const Instant now = runtime_.now();
  for (std::size_t kind = 0; kind < kSourceNames.size(); ++kind) {
    const Entry* entry = find(owner, static_cast<Source>(kind));
    if (entry == nullptr || entry->spec->stands_apart) continue;
    found.push_back(entry->clock.status(now, config_.read_timeout, lane_stuck(*entry, now)));
    found.back().source = entry->spec->kind;
  }
  return found;
}

}  // namespace roced
