#include "agent/nic/cover.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "roced/profile_facts.h"

namespace roced {
namespace {

bool trusts_dscp(const Profile& settings) {
  const auto map = settings.find("dscp");
  return map == settings.end() ||
         std::ranges::any_of(map->second, [](const auto& entry) { return entry.second != 0; });
}

// A ToS of 0 is what a device has when nobody has chosen one.
std::optional<int> default_dscp(const Profile& settings) {
  return data_tos(settings) > 0 ? data_dscp(settings) : std::nullopt;
}

Profile settings_after(const Carriage& carriage, Phase last_phase) {
  Profile settings = carriage.actual;
  for (const Change& change : carriage.changes) {
    if (change.phase > last_phase) continue;
    if (change.setting == "trust" && trusts_dscp(settings) != (change.after.at(0) != 0)) {
      for (auto& [dscp, mask] : settings["dscp"]) mask = change.after.at(0) << dscp / 8;
    }
    if (change.setting == "pfc.priorities" && change.after.at(0) != 0) settings["global_pause"] = scalar(0);
    for (const auto& [entry, number] : change.after) settings[change.setting][entry] = number;
  }
  return settings;
}

// Without a default ToS each job chooses its class. The profile's map has the candidates, and the priority
// that the traffic was seen on narrows them.
std::vector<int> likely_dscps(const Carriage& carriage, const Profile& settings) {
  if (const auto chosen = default_dscp(settings)) return {*chosen};
  std::vector<int> named;
  if (const auto map = carriage.wanted.find("dscp"); map != carriage.wanted.end()) {
    for (const auto& [dscp, mask] : map->second) {
      if (dscp != kDscpDefaultEntry) named.push_back(dscp);
    }
  }
  for (int dscp = 0; dscp < kDscpValues && !carriage.wanted.contains("dscp"); ++dscp) named.push_back(dscp);
  std::vector<int> seen = named;
  std::erase_if(seen, [&](int dscp) {
    return priority_under(carriage.actual, dscp, carriage.driver) != carriage.seen_on;
  });
  return seen.empty() || !trusts_dscp(carriage.actual) ? named : seen;
}

// A mask, of which one priority is enough.
std::int64_t rdma_priorities(const Carriage& carriage, const Profile& settings) {
  // Under PCP trust the priority comes from a VLAN or a service level, which no setting here shows.
  if (!trusts_dscp(settings) && !trusts_dscp(carriage.actual))
    return carriage.seen_on ? std::int64_t{1} << *carriage.seen_on : kAllPriorities;
  std::int64_t priorities = 0;
  for (const int dscp : likely_dscps(carriage, settings))
    priorities |= std::int64_t{1} << priority_under(settings, dscp, carriage.driver);
  return priorities == 0 ? kAllPriorities : priorities;
}

std::string describe_loss(const char* what, const char* key, std::int64_t from, std::int64_t to,
                          std::int64_t covered) {
  const auto name = [](std::int64_t mask) { return std::to_string(lowest_priority(mask)); };
  const std::string remedy =
      covered == 0 ? fmt::format("state `{}`, as [] for none", key)
      : (from & to) != 0
          ? fmt::format("move it with `roce.tos` or `dscp`, or keep {} in `{}`", name(from & to), key)
          : fmt::format("it moves to priority {}, which `{}` lacks", name(to), key);
  return fmt::format("RDMA traffic on priority {} would lose its {}: {}; or say `lossy: true`", name(from),
                     what, remedy);
}

CoverVerdict judge_possibility(const Carriage& carriage) {
  const Profile& before = carriage.actual;
  const Profile moved = settings_after(carriage, Phase::move);
  const Profile after = settings_after(carriage, Phase::release);
  std::int64_t from = rdma_priorities(carriage, before);
  // A first default ToS moves the jobs that choose none, wherever other traffic was seen.
  if (!default_dscp(before) && default_dscp(after))
    from |= std::int64_t{1} << priority_under(before, 0, carriage.driver);
  // A DSCP that is about to get an entry may be on priority 0, where mlx5 leaves one whose entry was deleted.
  if (const auto dscp = default_dscp(before);
      dscp && !priority_of_dscp(before, *dscp) && priority_of_dscp(after, *dscp))
    from |= 1;
  const std::int64_t to = rdma_priorities(carriage, after);
  const std::int64_t was_lossless = from & lossless_priorities(before);
  const bool ends_lossless = (to & lossless_priorities(after)) != 0;
  const std::int64_t had_ecn = from & ecn_priorities(before).value_or(0);
  const std::int64_t ecn_after = ecn_priorities(after).value_or(0);

  CoverVerdict verdict;
  if (was_lossless != 0 && !ends_lossless && scalar_of(carriage.wanted, "pfc.priorities") != 0) {
    const char* what =
        lossless_priorities(before) == scalar_of(before, "pfc.priorities") ? "PFC" : "global pause";
    verdict.lost = describe_loss(what, "pfc.priorities", was_lossless, to, lossless_priorities(after));
  } else if (had_ecn != 0 && (to & ecn_after) == 0 && scalar_of(carriage.wanted, "ecn.priorities") != 0) {
    const char* key = carriage.wanted.contains("ecn.enable") ? "ecn.enable" : "ecn.priorities";
    verdict.lost = describe_loss("ECN", key, had_ecn, to, ecn_after);
  }

  const auto is_lossless = [&](const Profile& settings, int dscp) {
    return has_priority(lossless_priorities(settings), priority_under(settings, dscp, carriage.driver));
  };
  const auto old_dscp = default_dscp(before);
  verdict.has_gap = ((was_lossless != 0 || ends_lossless) &&
                     (rdma_priorities(carriage, moved) & lossless_priorities(moved)) == 0) ||
                    (old_dscp && is_lossless(before, *old_dscp) && !is_lossless(moved, *old_dscp));
  return verdict;
}

// The settings once for each priority, with all of these DSCPs on it that have an entry for it.
std::vector<Profile> resolve_together(Profile settings, const Value& in_doubt) {
  std::int64_t candidates = 0;
  for (const auto& [dscp, mask] : in_doubt) candidates |= mask;
  std::vector<Profile> resolved;
  for (int priority = 0; priority < kPriorities; ++priority) {
    if (!has_priority(candidates, priority)) continue;
    Value& map = resolved.emplace_back(settings).at("dscp");
    for (const auto& [dscp, mask] : in_doubt)
      map[dscp] = std::int64_t{1} << (has_priority(mask, priority) ? priority : lowest_priority(mask));
  }
  if (resolved.empty()) resolved.push_back(std::move(settings));
  return resolved;
}

}  // namespace

std::int64_t lossless_priorities(const Profile& settings) {
  return scalar_of(settings, "global_pause") == kPauseBothWays
             ? kAllPriorities
             : scalar_of(settings, "pfc.priorities").value_or(0);
}

int priority_under(const Profile& settings, int dscp, const Driver& driver) {
  return priority_of_dscp(settings, dscp)
      .value_or(trusts_dscp(settings) && driver.unmapped_dscp_goes_by_class ? dscp / 8 : 0);
}

std::vector<Profile> possible_settings(Profile settings) {
  Value own;
  Value others;
  if (const auto map = settings.find("dscp"); map != settings.end()) {
    for (const auto& [dscp, mask] : map->second) {
      if (dscp != kDscpDefaultEntry && std::popcount(static_cast<std::uint64_t>(mask)) > 1)
        (dscp == data_dscp(settings) ? own : others)[dscp] = mask;
    }
  }
  std::vector<Profile> possible;
  for (Profile& partly : resolve_together(std::move(settings), own))
    std::ranges::move(resolve_together(std::move(partly), others), std::back_inserter(possible));
  return possible;
}

CoverVerdict judge_cover(Carriage carriage) {
  CoverVerdict worst;
  for (Profile& possibility : possible_settings(std::move(carriage.actual))) {
    carriage.actual = std::move(possibility);
    const CoverVerdict verdict = judge_possibility(carriage);
    if (worst.lost.empty()) worst.lost = verdict.lost;
    worst.has_gap = worst.has_gap || verdict.has_gap;
  }
  return worst;
}

}  // namespace roced
