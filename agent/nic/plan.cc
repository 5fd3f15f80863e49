#include "agent/nic/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "agent/nic/setting.h"
#include "roced/profile_facts.h"

namespace roced {
namespace {

using Changes = std::vector<Change>;

SettingStatus compare(const Setting& setting, const Profile& profile, const Result<Value>& actual,
                      const Driver& driver) {
  const auto wanted = setting.normalise(profile, driver);
  SettingStatus status{.setting = setting.name(), .wanted = wanted.value_or(profile.at(setting.name()))};
  if (!wanted || !actual) {
    const Error& error = wanted ? actual.error() : wanted.error();
    status.state = error.unsupported() ? SettingState::unsupported : SettingState::unreadable;
    status.reason = error.message;
    status.out_of_reach = error.code == kOutOfReach;
    return status;
  }
  status.actual = setting.restore_point(*wanted, *actual);
  status.state = setting.matches(*wanted, *actual, driver) ? SettingState::in_sync : SettingState::drifted;
  return status;
}

Changes::iterator find_change(Changes& changes, std::string_view setting) {
  return std::ranges::find(changes, setting, &Change::setting);
}

Change take_change(Changes& changes, Changes::iterator at) {
  Change change = std::move(*at);
  changes.erase(at);
  return change;
}

Changes::iterator first_after_preparing(Changes& changes) {
  return std::ranges::find_if(changes, [](const Change& change) { return change.phase > Phase::prepare; });
}

// Turns on a mask's new priorities before traffic moves. Its old ones, if among those `kept`, stay on until
// the traffic has left.
void protect_first(Changes& changes, std::string_view setting, bool traffic_moves, const Driver& driver,
                   std::int64_t kept = kAllPriorities) {
  const auto last = find_change(changes, setting);
  if (last == changes.end()) return;
  Value both = last->after;
  for (auto& [entry, mask] : both) mask |= last->before.at(entry) & kept;
  if (both == last->before || (both != last->after && !traffic_moves)) return;

  Change first = both == last->after ? take_change(changes, last) : *last;
  if (both != first.after) last->before = both;
  first.after = both;
  first.phase = Phase::prepare;
  first.disruptive = find_setting(setting)->disturbs(driver, first.before, first.after);
  changes.insert(first_after_preparing(changes), std::move(first));
}

// Which old priorities of a PFC change the NIC has room for beside the new: all, or those of the default ToS.
std::optional<std::int64_t> pfc_to_keep(const Change& pfc, const Observation& observation) {
  const std::int64_t capacity = observation.values.at("pfc.priorities")->at(1);
  const auto fits = [&](std::int64_t kept) {
    return capacity == 0 || std::popcount(static_cast<std::uint64_t>(kept | pfc.after.at(0))) <= capacity;
  };
  if (fits(pfc.before.at(0))) return pfc.before.at(0);
  Profile settings = observation.readable();
  const std::int64_t of_rdma =
      data_tos(settings) > 0 ? settings["dscp"][*data_dscp(settings)] & pfc.before.at(0) : 0;
  return of_rdma != 0 && fits(of_rdma) ? std::optional(of_rdma) : std::nullopt;
}

void postpone(Changes& changes, std::string_view setting, Phase phase, bool to_the_end) {
  const auto at = find_change(changes, setting);
  if (at == changes.end()) return;
  Change change = take_change(changes, at);
  change.phase = phase;
  const auto release = std::ranges::find(changes, Phase::release, &Change::phase);
  changes.insert(to_the_end ? changes.end() : release, std::move(change));
}

// Whether the ToS moves from a DSCP that is being remapped to one that is mapped as wanted already.
// It never does in a bond with one RDMA device, where the ToS and the map are in different ports' plans.
bool tos_can_leave_first(Changes& changes) {
  const auto tos = find_change(changes, "roce.tos");
  const auto map = find_change(changes, "dscp");
  if (tos == changes.end() || map == changes.end()) return false;
  const auto entry = [](const Value& entries, const Value& of_tos) {
    const auto found = entries.find(static_cast<int>(of_tos.at(0) / 4));
    return found == entries.end() ? 0 : found->second;
  };
  const std::int64_t goal = entry(map->after, tos->after);
  return goal != 0 && goal == entry(map->before, tos->after) &&
         entry(map->before, tos->before) != entry(map->after, tos->before);
}

void put_in_safe_order(Changes& changes, const Observation& observation, const Driver& driver,
                       bool peer_moves_traffic) {
  const bool traffic_moves =
      peer_moves_traffic || std::ranges::count(changes, Phase::move, &Change::phase) > 0;
  const auto changes_setting = [&](std::string_view setting) {
    return find_change(changes, setting) != changes.end();
  };

  // A lossless buffer cannot shrink, so when PFC only goes off, that comes first.
  if (const auto pfc = find_change(changes, "pfc.priorities"); pfc != changes.end()) {
    if ((pfc->after.at(0) & ~pfc->before.at(0)) == 0) postpone(changes, "buffers", Phase::release, true);
  }
  if (tos_can_leave_first(changes)) {
    Change tos = take_change(changes, find_change(changes, "roce.tos"));
    changes.insert(find_change(changes, "dscp"), std::move(tos));
  }
  if (driver.dscp_mode_fixes_ets && (changes_setting("dscp") || changes_setting("trust"))) {
    postpone(changes, "ets", Phase::move, false);
  }
  // ECN that stays on harms nothing, so the rest need not wait for an idle port with it.
  protect_first(changes, "ecn.priorities", true, driver);
  for (Change& change : changes)
    change.can_wait = change.setting == "ecn.priorities" && change.phase == Phase::release;
  // Global pause covers every priority, and a PFC write ends it. So while it is on, traffic moves first.
  if (const auto pfc = find_change(changes, "pfc.priorities");
      pfc != changes.end() && observation.scalar("global_pause").value_or(0) == 0) {
    const auto kept = traffic_moves ? pfc_to_keep(*pfc, observation) : std::nullopt;
    protect_first(changes, "pfc.priorities", kept.has_value(), driver, kept.value_or(kAllPriorities));
  }
  // DCBX goes back to firmware only when there is nothing left to write.
  if (const auto dcbx = find_change(changes, "dcbx"); dcbx != changes.end() && dcbx->after.at(0) == 0) {
    postpone(changes, "dcbx", Phase::release, true);
  }
}

// bnxt refuses PFC until ETS has been written once, and until then ETS reads as all zeros.
void hold_pfc_without_ets(Changes& changes, const Observation& observation) {
  const auto pfc = find_change(changes, "pfc.priorities");
  const auto ets = observation.values.find("ets");
  if (pfc == changes.end() || pfc->after.at(0) == 0 || ets == observation.values.end() || !ets->second)
    return;
  if (std::ranges::any_of(
          *ets->second, [](const auto& entry) { return entry.second != 0 && entry.second != kEtsAlgorithm; }))
    return;
  pfc->refusal = "this driver takes PFC only after ETS; add `ets` to the profile";
}

void hold_pause_beside_pfc(Changes& changes, const Observation& observation) {
  const auto pause = find_change(changes, "global_pause");
  if (pause == changes.end() || pause->after.at(0) == 0 ||
      observation.scalar("pfc.priorities").value_or(0) == 0)
    return;
  pause->refusal = "PFC is on, and cannot work beside it; add `pfc: {priorities: []}` to the profile";
}

void hold_classes_beyond_capacity(Changes& changes, const Observation& observation) {
  const auto ets = find_change(changes, "ets");
  const std::int64_t capacity = observation.scalar("ets.capacity").value_or(0);
  if (ets == changes.end() || capacity == 0) return;
  for (const auto& [entry, number] : ets->after) {
    const bool has_share = entry >= kEtsClassEntry && number > 0 && number < kEtsAlgorithm;
    const std::int64_t used = entry < kEtsClassEntry ? number : has_share ? entry - kEtsClassEntry : 0;
    if (used >= capacity)
      ets->refusal =
          fmt::format("the port has {} traffic classes, and the profile uses class {}", capacity, used);
  }
}

// A profile may state only a part, so the rules are checked on the settings that it would leave.
void heed_vendor_rules(Plan& plan, const Observation& observation, const Driver& driver) {
  if (driver.object_to == nullptr || plan.changes.empty()) return;
  Profile settings = observation.readable();
  if (!driver.is_under_rules(settings)) return;
  for (const SettingStatus& status : plan.settings) {
    for (const auto& [entry, number] : status.wanted) settings[status.setting][entry] = number;
  }
  const std::vector<Objection> objections = driver.object_to(settings);
  for (Change& change : plan.changes) {
    if (change.protective() && !objections.empty()) change.objection = objections.front().reason;
  }
}

}  // namespace

Plan make_plan(const Profile& profile, const Observation& observation, const Driver& driver,
               bool peer_moves_traffic) {
  Plan plan;
  for (const auto& setting : all_settings()) {
    const auto actual = observation.values.find(setting->name());
    if (actual == observation.values.end() || !profile.contains(setting->name())) continue;
    const SettingStatus& status =
        plan.settings.emplace_back(compare(*setting, profile, actual->second, driver));
    if (status.state != SettingState::drifted) continue;
    plan.changes.push_back({.setting = status.setting,
                            .before = status.actual,
                            .after = status.wanted,
                            .disruptive = setting->disturbs(driver, *actual->second, status.wanted),
                            .phase = setting->phase(),
                            .refusal = setting->owner() == Owner::firmware
                                           ? "it takes a reboot or a driver reload, so it is never written; "
                                             "set it with devlink or the vendor's tool"
                                           : "",
                            .needs_order = setting->why_it_needs_an_order(*actual->second, status.wanted)});
  }
  put_in_safe_order(plan.changes, observation, driver, peer_moves_traffic);
  if (driver.pfc_follows_ets && !profile.contains("ets")) hold_pfc_without_ets(plan.changes, observation);
  if (!profile.contains("pfc.priorities")) hold_pause_beside_pfc(plan.changes, observation);
  hold_classes_beyond_capacity(plan.changes, observation);
  heed_vendor_rules(plan, observation, driver);
  return plan;
}

Profile restore_profile(const Change& change, const Observation& observation, const Driver& driver) {
  Profile restore;
  const auto save = [&](const char* name) {
    const auto found = observation.values.find(name);
    if (found != observation.values.end() && found->second) restore[name] = *found->second;
  };
  // Trust is a view of the DSCP table. Saving both could give two originals that contradict each other.
  if (change.setting == "trust") {
    save("dscp");
  } else {
    restore[change.setting] = change.before;
  }
  const bool resets_dcb = restore.contains("dscp") && driver.dscp_mode_fixes_ets;
  if (resets_dcb) {
    save("ets");
    save("pfc.priorities");
  }
  if (restore.contains("ets") && driver.pfc_follows_ets && observation.scalar("pfc.priorities") > 0)
    save("pfc.priorities");
  // A PFC write ends global pause.
  if (restore.contains("pfc.priorities") && observation.scalar("global_pause") > 0) save("global_pause");
  return restore;
}

}  // namespace roced
