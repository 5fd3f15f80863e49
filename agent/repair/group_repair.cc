#include "agent/repair/group_repair.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/nic/plan.h"
#include "agent/nic/setting.h"
#include "agent/repair/orders.h"
#include "agent/repair/repair_conditions.h"

namespace roced {
namespace {

// A repair starts only from settings that were read at most this long ago.
constexpr Duration kReadLasts = 1s;
// One repair may widen a mask, narrow it, and write it again after the driver has reset it.
constexpr std::size_t kMostWritesOfASetting = 3;
constexpr int kSkipsThatPassUnremarked = 2;

bool spends_budget(Purpose purpose) { return purpose == Purpose::repair || purpose == Purpose::apply; }

// Of an unknown driver, a part of DCB whose read fails looks just like one that it lacks, and may yet appear.
bool leaves_nothing_to_write(const SettingStatus& status, const Port& port) {
  if (status.state != SettingState::unsupported) return status.state == SettingState::in_sync;
  return find_setting(status.setting)->owner() != Owner::dcb ||
         !driver_named(port.driver.driver).name.empty();
}

bool left_unchanged(const Profile& before, const Observation& after) {
  return std::ranges::all_of(before, [&](const auto& entry) {
    const auto found = after.values.find(entry.first);
    return found != after.values.end() && found->second &&
           std::ranges::includes(*found->second, entry.second);
  });
}

}  // namespace

GroupRepair::GroupRepair(Members members, const Surroundings& around)
    : members_(std::move(members)), around_(around), planner_(members_, around) {}

void GroupRepair::transition_to(Phase next) {
  using enum Phase;
  constexpr auto kTransitions = std::to_array<std::pair<Phase, Phase>>({{resting, reading},
                                                                        {reading, resting},
                                                                        {reading, settling},
                                                                        {settling, committing},
                                                                        {settling, resting},
                                                                        {committing, writing},
                                                                        {committing, settling},
                                                                        {writing, settling}});
  if (std::ranges::count(kTransitions, std::pair(phase_, next)) == 0) {
    throw std::logic_error(fmt::format("the repair of {} cannot go from phase {} to {}",
                                       members_.front()->port().name(), static_cast<int>(phase_),
                                       static_cast<int>(next)));
  }
  phase_ = next;
}

void GroupRepair::call_off() {
  if (run_) *run_->called_off = true;
}

void GroupRepair::retire() {
  retired_ = true;
  call_off();
}

// A port that is down because of us must not count as free to disturb, nor a bond as whole before it is.
bool GroupRepair::must_wait() const {
  const WireFacts wire(members_, around_, {});
  return std::ranges::any_of(members_, [&](const auto& member) {
    if (member->usage.awaits_first_sample()) return true;
    if (!around_.turnstile.recovering(member->id()) || !member->known->link) return false;
    return !member->known->link->up || (member->port().is_bond_member() && !wire.unused_since_load(*member));
  });
}

// A bond's second member gets a write only once the first has come through it.
bool GroupRepair::awaits_trial(const GroupPlanner::Next& next) const {
  return !next.fresh && !run_->undoing &&
         around_.turnstile.on_trial_beside(WireFacts(members_, around_, {}).wire_ids(next.member),
                                           next.change.setting);
}

bool GroupRepair::wants_to_write(Instant now) const {
  const Authority& authority = around_.authority;
  if (!authority.may_write || now < next_attempt_ || !planner_.has_changes()) return false;
  const auto next = planner_.next();
  return next && (next->member.order || !authority.only_on_request);
}

Effects GroupRepair::on(Review /*review*/, Instant now) {
  Effects effects;
  if (phase_ == Phase::resting && !retired_) review_at_rest(effects, now);
  if (phase_ == Phase::reading && !retired_) review_reading(effects, now);
  if (phase_ == Phase::settling) take_next_step(effects, now);
  return effects;
}

void GroupRepair::review_at_rest(Effects& effects, Instant now) {
  planner_.plan({}, now);
  const bool unread = std::ranges::any_of(members_, [](const auto& member) {
    return member->has_settings() && member->settings.observation() == nullptr &&
           !member->settings.troubled();
  });
  if (unread || must_wait()) return;
  if (!wants_to_write(now)) {
    rest(false, effects, now);
    return;
  }
  transition_to(Phase::reading);
  reading_since_ = now - kReadLasts;
  for (const auto& member : members_) {
    if (member->has_settings() && !member->settings.read_since(reading_since_))
      effects.emplace_back(effect::ReadSettings{member->id()});
  }
}

void GroupRepair::review_reading(Effects& effects, Instant now) {
  planner_.plan({}, now);
  const bool all_read = std::ranges::all_of(members_, [&](const auto& member) {
    return !member->has_settings() || member->settings.troubled() ||
           member->settings.read_since(reading_since_);
  });
  if (!all_read) return;
  if (wants_to_write(now)) {
    run_ = Run{};
    transition_to(Phase::settling);
  } else {
    transition_to(Phase::resting);
    rest(false, effects, now);
  }
}

void GroupRepair::take_next_step(Effects& effects, Instant now) {
  if (*run_->called_off) {
    finish_run(effects, now);
    return;
  }
  if (must_wait()) return;
  if (run_->undoing) {
    planner_.plan_undo(run_->restore, now);
  } else {
    planner_.plan(run_->written, now);
  }
  const auto next = run_->undoing || wants_to_write(now) ? planner_.next() : std::nullopt;
  if (!next) {
    if (const Change* held = run_->undoing ? planner_.first_held() : nullptr)
      effects.emplace_back(effect::Record{members_.front()->known->event(
          EventKind::undo_skipped, held->setting + ": " + held->hold->detail)});
    finish_run(effects, now);
  } else if (awaits_trial(*next)) {
    return;
  } else if (run_->written[{next->member.id(), next->change.setting}].size() >= kMostWritesOfASetting) {
    note_failure(next->member, next->change.setting, "writing other settings keeps changing it", false, now);
    finish_run(effects, now);
  } else {
    begin_step(*next, effects, now);
  }
}

void GroupRepair::begin_step(const GroupPlanner::Next& next, Effects& effects, Instant now) {
  Member& member = next.member;
  const Change& change = next.change;
  const Setting& setting = *find_setting(change.setting);
  const Purpose purpose = run_->undoing ? Purpose::undo : member.purpose();
  const WireFacts wire(members_, around_, now);
  const auto status = std::ranges::find(member.plan.settings, change.setting, &SettingStatus::setting);
  Step step{.member = *std::ranges::find(members_, &member, &std::shared_ptr<Member>::get),
            .order = member.order,
            .write = wire.write_step(member, change, next.fresh),
            .intent = member.known->event(EventKind::write_intent),
            .completes_setting = status != member.plan.settings.end() && status->wanted == change.after,
            .originals_before = around_.ledger.of(member.id()).originals,
            .restore_before = run_->restore[member.id()]};
  step.write.called_off = run_->called_off;
  step.intent.write = {.setting = change.setting,
                       .before = setting.format(change.before),
                       .after = setting.format(change.after),
                       .purpose = purpose,
                       .ordered_by = member.order ? member.order->ordered_by : "roced",
                       .overrode = change.overrides};

  std::vector<Value>& written = run_->written[{member.id(), change.setting}];
  if (spends_budget(purpose)) {
    step.charged = written.empty() || std::ranges::count(written, change.after) > 0;
    // A repair counts from its last write, which may have waited a minute for the link.
    if (!step.charged) around_.ledger.refund(member.id(), change.setting);
    around_.ledger.charge(member.id(), change.setting, now);
  }
  if (spends_budget(purpose) || purpose == Purpose::qualify) {
    const Profile before =
        restore_profile(change, *member.settings.observation(), driver_named(member.port().driver.driver));
    around_.ledger.keep_originals(member.id(), before);
    merge_originals(run_->restore[member.id()], before);
  }
  written.push_back(change.after);
  if (!next.fresh) around_.turnstile.enter(planner_.ids(), member.port().name());
  for (const Member* one : wire.wires(member)) {
    around_.turnstile.before_write(
        *one->known, {change.setting, step.intent.write->after, change.disruptive, now}, !next.fresh);
    step.wires.push_back(one->id());
  }
  ++member.writes;
  effects.emplace_back(effect::Record{step.intent});
  effects.emplace_back(effect::Commit{});
  step_ = std::move(step);
  transition_to(Phase::committing);
}

Effects GroupRepair::on(const Committed& committed, Instant now) {
  if (phase_ != Phase::committing) throw std::logic_error("a commit was answered that no repair asked for");
  Effects effects;
  if (committed.status) {
    transition_to(Phase::writing);
    effects.emplace_back(effect::Write{step_->write});
  } else {
    end_step({.error = committed.status.error()}, {}, effects, now);
  }
  return effects;
}

Effects GroupRepair::on(Written written, Instant now) {
  if (phase_ != Phase::writing) throw std::logic_error("a write was answered that no repair asked for");
  Effects effects;
  end_step(std::move(written.outcome), written.time, effects, now);
  return effects;
}

void GroupRepair::end_step(WriteOutcome outcome, WallTime time, Effects& effects, Instant now) {
  using Kind = WriteOutcome::Kind;
  transition_to(Phase::settling);
  const Step step = std::exchange(step_, std::nullopt).value();
  Member& member = *step.member;
  const std::string& setting = step.write.change.setting;
  ++member.writes;
  planner_.invalidate();

  Event result = step.intent;
  result.kind = EventKind::write;
  result.message = outcome.error.message;
  result.time = time;
  result.write->result = outcome.kind == Kind::ok        ? WriteResult::ok
                         : outcome.kind == Kind::skipped ? WriteResult::skipped
                                                         : WriteResult::failed;
  if (const auto& found = outcome.queue_pairs;
      found && (found->connected > 0 || (found->complete && !found->may_be_unlisted)))
    result.write->queue_pairs = found->connected;
  if (outcome.kind != Kind::skipped) result.write->carrier_dropped = outcome.carrier_dropped;
  if (step.order) step.order->writes.push_back(result);
  effects.emplace_back(effect::Record{std::move(result)});
  if (outcome.kind == Kind::skipped) {
    note_skip(step, outcome, now);
    return;
  }

  skips_ = 0;
  member.last_write = time;
  for (const std::string& wire : step.wires)
    around_.turnstile.after_write(wire, outcome.had_carrier, outcome.carrier_dropped, now);
  const bool counted = spends_budget(step.intent.write->purpose);
  if (outcome.kind != Kind::ok && counted && left_unchanged(run_->restore[member.id()], outcome.observation))
    take_back(step);
  if (!*run_->called_off) {
    member.settings.amend(std::move(outcome.observation), member.port().name());
    member.settings.set_queue_pairs(outcome.queue_pairs);
  }
  if (outcome.kind != Kind::ok) {
    note_failure(member, setting, outcome.error.message, outcome.kind == Kind::refused, now);
    if (!counted) {
      finish_run(effects, now);
      return;
    }
    for (const auto& [written, values] : std::exchange(run_->written, {})) {
      if (written != std::pair(member.id(), setting))
        around_.ledger.amend_budget(written.first, written.second).record_undo(now, setting);
    }
    run_->undoing = true;
  } else if (counted) {
    if (step.completes_setting) around_.ledger.amend_budget(member.id(), setting).record_success();
    if (step.charged) ++member.repairs[setting].ok;
  }
}

// What was never changed has no original to go back to.
void GroupRepair::take_back(const Step& step) {
  around_.ledger.set_originals(step.member->id(), step.originals_before);
  run_->restore[step.member->id()] = step.restore_before;
}

void GroupRepair::note_skip(const Step& step, const WriteOutcome& outcome, Instant now) {
  constexpr int kMostDoublings = 12;
  const std::string& setting = step.write.change.setting;
  take_back(step);
  if (step.charged) around_.ledger.refund(step.member->id(), setting);
  for (const std::string& wire : step.wires) around_.turnstile.cancel_write(wire);
  if (outcome.saw_use) step.member->usage.mark_active(now);
  if (!*run_->called_off) {
    next_attempt_ = now + 100ms * (1 << std::min(skips_, kMostDoublings));
    ++skips_;
    last_skip_ = setting + ": " + outcome.error.message;
  }
  call_off();
}

void GroupRepair::note_failure(Member& member, const std::string& setting, const std::string& error,
                               bool refused, Instant now) {
  run_->failed = true;
  if (run_->undoing || member.purpose() == Purpose::rollback) {
    around_.ledger.set_failed_undo(member.id(), fmt::format("{} could not be put back: {}", setting, error));
  } else if (member.purpose() != Purpose::qualify) {
    around_.ledger.amend_budget(member.id(), setting).record_failure(now, error, refused);
    ++member.repairs[setting].failed;
  }
}

void GroupRepair::finish_run(Effects& effects, Instant now) {
  const Run run = std::exchange(run_, std::nullopt).value();
  around_.turnstile.leave(planner_.ids());
  transition_to(Phase::resting);
  for (const auto& member : members_) {
    if (!*run.called_off || !member->known->present) continue;
    if (run.undoing && run.restore.contains(member->id()) && !run.restore.at(member->id()).empty()) {
      around_.ledger.set_failed_undo(member->id(), "the undo was interrupted");
      effects.emplace_back(effect::Record{member->known->event(EventKind::undo_skipped, "interrupted")});
    }
    // What it has now is not known, and nothing may be planned on a guess.
    member->settings = {};
    effects.emplace_back(effect::ReadSettings{member->id()});
  }
  if (retired_) return;
  planner_.invalidate();
  planner_.plan({}, now);
  if (!*run.called_off) rest(run.failed, effects, now);
}

void GroupRepair::rest(bool order_failed, Effects& effects, Instant now) {
  const bool keeps_skipping = skips_ > kSkipsThatPassUnremarked && planner_.has_changes();
  // Asking for no group in particular makes any lost link count, even one of this group's own.
  const auto obstacle = planner_.has_changes() ? around_.turnstile.obstacle({}) : std::nullopt;
  const Setbacks setbacks{keeps_skipping ? last_skip_ : "", obstacle && obstacle->lasting};
  for (const auto& member : members_) report_repair_conditions(*member, setbacks, around_, now);
  if (!planner_.has_changes()) skips_ = 0;
  // A new port that has come to match its profile has nothing left to roll out.
  for (const auto& member : members_) {
    const bool matches = member->settings.observation() != nullptr && !member->order &&
                         std::ranges::all_of(member->plan.settings, [&](const SettingStatus& status) {
                           return leaves_nothing_to_write(status, member->port());
                         });
    if (matches && std::exchange(member->in_first_rollout, false)) around_.ledger.end_rollout(member->id());
  }
  for (const auto& member : members_) {
    if (!advance_qualification(*member, order_failed, WireFacts(members_, around_, now), around_.ledger, now))
      continue;
    member->settings = {};
    ++member->writes;
    effects.emplace_back(effect::ReadSettings{member->id()});
    planner_.invalidate();
  }
  if (conclude_orders(members_, order_failed, setbacks, around_)) {
    planner_.invalidate();
    planner_.plan({}, now);
  }
}

}  // namespace roced
