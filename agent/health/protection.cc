#include "agent/health/protection.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/nic/cover.h"
#include "roced/profile_facts.h"

namespace roced {
namespace {

struct Protection {
  const char* setting;
  const char* cause;
  const char* name;
};
constexpr std::array kProtections = {
    Protection{"pfc.priorities", "pfc", "PFC"}, Protection{"global_pause", "global_pause", "global pause"},
    Protection{"ecn.priorities", "ecn", "ECN"}, Protection{"ecn.enable", "ecn", "ECN"}};

std::int64_t priorities_with(const Protection& protection, const Profile& settings) {
  const std::string_view cause = protection.cause;
  if (cause == "ecn") return ecn_priorities(settings).value_or(0);
  if (cause == "global_pause" && scalar_of(settings, protection.setting) == kPauseBothWays)
    return kAllPriorities;
  return scalar_of(settings, "pfc.priorities").value_or(0);
}

// Without a default ToS, RDMA may use any DSCP that the profile protects.
std::int64_t rdma_priorities(const Profile& wanted, const Profile& settings, std::int64_t promised,
                             const Driver& driver) {
  if (!wanted.contains("dscp") && scalar_of(wanted, "trust") != 1) return promised;
  if (const auto dscp = data_dscp(settings))
    return std::int64_t{1} << priority_under(settings, *dscp, driver);
  std::int64_t priorities = 0;
  for (int dscp = 0; dscp < kDscpValues; ++dscp) {
    const auto meant = priority_of_dscp(wanted, dscp);
    if (meant && has_priority(promised, *meant))
      priorities |= std::int64_t{1} << priority_under(settings, dscp, driver);
  }
  return priorities == 0 ? promised : priorities;
}

Finding judge_possibility(const Protection& protection, const Profile& wanted, const Profile& actual,
                          const Driver& driver, bool lossy) {
  const std::int64_t promised = priorities_with(protection, wanted);
  const std::int64_t in_use = rdma_priorities(wanted, actual, promised, driver);
  // A profile whose own ToS misses its protection is a mistake, unless it says that this is meant.
  const bool is_owed =
      (rdma_priorities(wanted, wanted, promised, driver) & promised) != 0 || (!lossy && data_tos(wanted) > 0);
  if (!is_owed || (in_use & priorities_with(protection, actual)) != 0) return Finding{};
  return Finding{
      Verdict::raise, (in_use & promised) != 0 ? protection.cause : "priority",
      fmt::format("RDMA traffic is on priority {} without {}", format_priorities(in_use), protection.name)};
}

}  // namespace

std::optional<Finding> judge_protection(const Profile& wanted, Profile actual, const Driver& driver,
                                        bool lossy) {
  const auto* const protection = std::ranges::find_if(kProtections, [&](const Protection& one) {
    return wanted.contains(one.setting) && priorities_with(one, wanted) != 0;
  });
  if (protection == kProtections.end()) return std::nullopt;
  if (!actual.contains(protection->setting))
    return Finding{Verdict::unknown, protection->setting,
                   fmt::format("{} cannot be read", protection->setting)};

  std::optional<Finding> agreed;
  for (Profile& possibility : possible_settings(std::move(actual))) {
    possibility.insert(wanted.begin(), wanted.end());
    Finding finding = judge_possibility(*protection, wanted, possibility, driver, lossy);
    if (agreed && agreed->verdict != finding.verdict) {
      return Finding{Verdict::unknown,
                     {},
                     fmt::format("RDMA's DSCP has several entries, and not all have {}", protection->name)};
    }
    if (!agreed) agreed = std::move(finding);
  }
  return agreed;
}

}  // namespace roced
