#include "tests/world/operator.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/nic/profile_parser.h"
#include "roced/text.h"

namespace roced::test {
namespace {

constexpr auto kConfigFile = R"(state_dir: /own
{0}
incidents: {{keep: 0}}
ports:
  - match: {{netdev: "ens*"}}
    profile: p
    mode: {1}
    disruptive: {2}
profiles:
  p:
    mtu: 4200
    trust: dscp
    dscp: {{26: 3, 34: 4, 48: 6}}
    global_pause: false
    pfc:
      priorities: [{3}]
    ets:
      priority_to_class: [0, 1, 2, 3, 4, 5, 6, 7]
      classes: {{0: 10, 1: 10, 2: 10, 3: 30, 4: 30, 5: 10, 6: strict, 7: strict}}
    max_rate: {{6: 30Gbit}}
    ecn: {{priorities: [{3}], cnp_dscp: 48}}
    roce: {{mode: v2, tos: {4}}})";

}  // namespace

Config Operator::read_file(std::size_t lines) const {
  auto text =
      split(fmt::format(kConfigFile, wishes.intervals, wishes.observing ? "observe" : "enforce",
                        wishes.disruptive, wishes.moved != wishes.botched ? 4 : 3, wishes.moved ? 138 : 106),
            '\n');
  text.resize(std::min(text.size(), lines));
  return parse_config(join(text, "\n")).config;
}

void Operator::adopt(Config config, bool whole) {
  const Instant now = rig_.clock.now();
  acted = now;
  if (config.hash == config_.hash) return;
  // The delay is owed only if the agent has had every chance to note the old profile.
  const bool noted = whole_ && now - std::max({reconfigured, started, lost_state}) > 20min;
  config_ = std::move(config);
  whole_ = whole;
  reconfigured = now;
  rollout_is_first = false;
  // A botched edit leaves the profile of a bond or a VF as it was.
  const bool reaches_every_port = !std::exchange(was_botched_, wishes.botched) && !wishes.botched;
  rollout_began = noted && whole && reaches_every_port ? std::optional(now) : std::nullopt;
}

void Operator::start(std::size_t lines) {
  kill();
  adopt(read_file(lines), lines == kWhole);
  has_own_state_ = config_.state_dir == "/own";
  started = rig_.clock.now();
  if (!has_own_state_) lost_state = started;
  // With no record of its ports, this is their first enforcement.
  if (whole_ && !rig_.storage.files.contains("state.json")) {
    rollout_began = started;
    rollout_is_first = true;
  }
  rig_.start(config_, has_own_state_);
}

void Operator::reload(std::size_t lines) {
  if (!rig_.running()) return;
  Config config = read_file(lines);
  if (!config.valid) {
    rig_.agent().reject_reload("not valid");
    return;
  }
  adopt(std::move(config), lines == kWhole);
  rig_.agent().reload(config_);
}

void Operator::kill() {
  if (!rig_.running()) return;
  const bool saving = rig_.storage.write_errno == 0 && rig_.clock.now() - rig_.disk_mended > 3s;
  if (!saving || !has_own_state_) lost_state = rig_.clock.now();
  rig_.crash();
  orders_.clear();
  freezes_.remove_if([](const Freeze& freeze) { return !freeze.saved; });
}

void Operator::note_reboot() {
  kill();
  rig_.boot_id += "'";
  rebooted = rig_.clock.now();
  rollout_began.reset();
}

void Operator::wipe_state() {
  kill();
  rig_.storage.files.clear();
  lost_state = thawed = rig_.clock.now();
  freezes_.clear();
}

void Operator::send(Json request, const sim::Nic* nic, const std::function<void(const Json&)>& on_answer) {
  acted = rig_.clock.now();
  if (nic != nullptr) request["port"] = nic->netdev;
  rig_.send(request, on_answer);
}

void Operator::confirm_freezes(int request, const Json& answer) {
  for (Freeze& freeze : freezes_) {
    if (freeze.request != request || answer.contains("error") || answer.at("journal_error") != Json(""))
      continue;
    freeze.binding = true;
    freeze.saved = has_own_state_;
  }
}

void Operator::freeze(const sim::Nic* nic, Duration length) {
  if (!rig_.running()) return;
  freezes_.remove_if([&](const Freeze& old) { return old.nic == nic; });
  freezes_.push_back({nic, length > 0s ? rig_.clock.now() + length : kNever, false, false, ++requests_});
  send({{"verb", "freeze"}, {"seconds", to_seconds(length)}}, nic,
       [this, request = requests_](const Json& answer) { confirm_freezes(request, answer); });
}

void Operator::thaw(const sim::Nic* nic) {
  if (!rig_.running()) return;
  thawed = rig_.clock.now();
  freezes_.remove_if([&](const Freeze& freeze) { return nic == nullptr || freeze.nic == nic; });
  send({{"verb", "thaw"}}, nic, [](const Json&) {});
}

void Operator::order(const std::string& verb, const Order& order) {
  if (!rig_.running()) return;
  const int request = ++requests_;
  for (const sim::Nic& nic : rig_.host.nics()) {
    const bool known = nic.present && nic.last_reads.statistics > std::max(started, nic.loaded);
    if (verb == "rollback" && whole_ && known && nic.parent == nullptr &&
        (order.nic == nullptr || order.nic == &nic))
      freezes_.push_back({&nic, kNever, true, false, request});
  }
  const auto live = orders_.insert(orders_.end(), order);
  live->verb = verb;
  for (const sim::Nic& nic : rig_.host.nics()) {
    if (verb == "rollback" && order.nic != nullptr && nic.master != 0 && nic.master == order.nic->master)
      live->bond.push_back(&nic);
  }
  send({{"verb", verb}, {"allow_disruptive", order.allow_disruptive}, {"after_job", order.after_job}},
       order.nic, [this, live, request](const Json& answer) {
         confirm_freezes(request, answer);
         orders_.erase(live);
         acted = rig_.clock.now();
       });
}

bool Operator::frozen(const sim::Nic& nic) const {
  return std::ranges::any_of(freezes_, [&](const Freeze& freeze) {
    return freeze.binding && rig_.clock.now() < freeze.until && (freeze.nic == nullptr || freeze.nic == &nic);
  });
}

}  // namespace roced::test
