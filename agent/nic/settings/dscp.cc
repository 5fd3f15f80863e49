// `dscp` and `trust` are two views of one table: a port trusts DSCP exactly when it has a DSCP entry.

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "agent/nic/setting.h"
#include "roced/profile_facts.h"
#include "roced/text.h"

namespace roced {
namespace {

// For each of the 64 DSCPs, the mask of priorities that it has entries for.
Result<Value> read_dscp_table(Nic& nic) {
  if (!nic.dcb()) return nic.dcb().error();
  Value table;
  for (int dscp = 0; dscp < kDscpValues; ++dscp) table.emplace_hint(table.end(), dscp, 0);
  for (const dcb::App& app : nic.dcb()->apps) {
    if (app.selector == dcb::kSelectDscp && app.protocol < kDscpValues && app.priority < kPriorities) {
      table[app.protocol] |= std::int64_t{1} << app.priority;
    }
  }
  return table;
}

bool has_entries(const Value& table) {
  return std::ranges::any_of(table, [](const auto& entry) { return entry.second != 0; });
}

Value with_default(Value table, std::int64_t fallback) {
  for (int dscp = 0; dscp < kDscpValues; ++dscp) {
    table.emplace(dscp, std::int64_t{1} << (fallback == kDscpByClass ? dscp / 8 : fallback));
  }
  return table;
}

dcb::App dscp_entry(int dscp, int priority) {
  return {dcb::kSelectDscp, static_cast<std::uint8_t>(priority), static_cast<std::uint16_t>(dscp)};
}

template <typename Message>
std::vector<dcb::Write> entries_of(int dscp, std::int64_t priorities) {
  std::vector<dcb::Write> writes;
  for (int priority = 0; priority < kPriorities; ++priority) {
    if (has_priority(priorities, priority)) writes.emplace_back(Message{dscp_entry(dscp, priority)});
  }
  return writes;
}

std::vector<dcb::Write> dscp_writes(const Value& table, const Value& wanted, const Driver& driver,
                                    std::uint8_t lossless) {
  std::vector<int> changed;
  for (const auto& [dscp, mask] : wanted) {
    if (table.at(dscp) != mask) changed.push_back(dscp);
  }
  // The first entry switches the whole port to DSCP and the last removal switches it back, so lossless
  // traffic gets its entry first and loses it last.
  std::ranges::stable_sort(changed, {}, [&](int dscp) {
    if (wanted.at(dscp) == 0) return (table.at(dscp) & lossless) != 0 ? 4 : 3;
    return (wanted.at(dscp) & lossless) != 0 ? 0 : table.at(dscp) == 0 ? 1 : 2;
  });
  std::vector<dcb::Write> writes;
  for (const int dscp : changed) {
    const auto deletions = entries_of<dcb::DeleteApp>(dscp, table.at(dscp) & ~wanted.at(dscp));
    const auto additions = entries_of<dcb::AddApp>(dscp, wanted.at(dscp) & ~table.at(dscp));
    const bool deletes_first = driver.dscp_remapping == DscpRemapping::delete_first;
    const bool replaced = driver.dscp_remapping == DscpRemapping::replace && wanted.at(dscp) != 0;
    if (deletes_first) std::ranges::copy(deletions, std::back_inserter(writes));
    std::ranges::copy(additions, std::back_inserter(writes));
    if (!deletes_first && !replaced) std::ranges::copy(deletions, std::back_inserter(writes));
  }
  // Remapping the only entry would empty the table for a moment, and on ice that resets all of DCB.
  const auto entries = std::ranges::count_if(table, [](const auto& entry) { return entry.second != 0; });
  const auto spare = std::ranges::find_if(
      table, [&](const auto& entry) { return entry.second == 0 && !wanted.contains(entry.first); });
  if (driver.dscp_mode_fixes_ets && entries == 1 && has_entries(wanted) && spare != table.end() &&
      !writes.empty() && std::holds_alternative<dcb::DeleteApp>(writes.front())) {
    writes.insert(writes.begin(), dcb::AddApp{dscp_entry(spare->first, 0)});
    writes.emplace_back(dcb::DeleteApp{dscp_entry(spare->first, 0)});
  }
  return writes;
}

// For each message, the kernel reads all of DCB again to announce it.
std::vector<dcb::Write> in_batches(const std::vector<dcb::Write>& entries) {
  std::vector<dcb::Write> batches;
  for (const dcb::Write& entry : entries) {
    const bool deletes = std::holds_alternative<dcb::DeleteApp>(entry);
    auto* batch = batches.empty() ? nullptr : &std::get<dcb::AppBatch>(batches.back());
    if (batch == nullptr || batch->deletes != deletes || batch->apps.size() == dcb::AppBatch::kMost)
      batch = &std::get<dcb::AppBatch>(batches.emplace_back(dcb::AppBatch{deletes}));
    batch->apps.push_back(dcb::entry_of(entry));
  }
  return batches;
}

Status write_dscp_table(WritableNic& nic, const Value& wanted) {
  const auto table = read_dscp_table(nic);
  if (!table) return table.error();
  const std::uint8_t lossless = nic.dcb_part(&dcb::State::pfc).value_or({}).enabled;
  std::vector<dcb::Write> entries = dscp_writes(*table, wanted, nic.driver(), lossless);
  if (const auto order = nic.driver().order_dscp_writes) order(entries, *nic.dcb(), nic.goal());
  for (const dcb::Write& write : nic.driver().dscp_entries_share_messages ? in_batches(entries) : entries) {
    if (Status status = nic.write_dcb(write); !status) return status;
  }
  return {};
}

class DscpSetting : public Setting {
 public:
  DscpSetting() : Setting("dscp", Owner::dcb, Phase::move) {}

  [[nodiscard]] std::optional<Value> parse(const Field& profile) const override {
    Value value;
    for (const auto& [dscp, entry] : profile[name()].numbered_entries(kDscpValues - 1)) {
      if (const auto priority = entry.integer(0, kPriorities - 1)) value[dscp] = std::int64_t{1} << *priority;
    }
    const Field fallback = profile["dscp_default"];
    if (const auto priority = fallback.is("by-class") ? kDscpByClass : fallback.integer(0, kPriorities - 1)) {
      value[kDscpDefaultEntry] = *priority;
    }
    return value.empty() ? std::nullopt : std::optional(value);
  }

  [[nodiscard]] std::string format(const Value& value) const override {
    std::vector<std::string> entries;
    for (const auto& [dscp, mask] : value) {
      if (mask == 0 || dscp == kDscpDefaultEntry) continue;
      const bool single = std::has_single_bit(static_cast<std::uint64_t>(mask));
      entries.push_back(fmt::format(
          "{}: {}", dscp, single ? std::to_string(lowest_priority(mask)) : format_priorities(mask)));
    }
    return "{" + join(entries, ", ") + "}";
  }

  [[nodiscard]] Result<Value> normalise(const Profile& profile, const Driver& driver) const override {
    Value wanted = profile.at(name());
    const auto fallback = wanted.extract(kDscpDefaultEntry);
    if (fallback.empty()) return wanted;
    if (!driver.dscp_entry_restarts) return with_default(wanted, fallback.mapped());
    if (wanted.empty()) return Error{EOPNOTSUPP, "dscp_default would restart this port 64 times"};
    return wanted;
  }

  Result<Value> read(Nic& nic) const override { return read_dscp_table(nic); }

  [[nodiscard]] bool disturbs(const Driver& driver, const Value& actual, const Value& wanted) const override {
    Value after = wanted;
    after.insert(actual.begin(), actual.end());
    return !driver.quiet_writes || has_entries(actual) != has_entries(after);
  }
  // mlx5 leaves a deleted DSCP on priority 0, which is where DSCP 1 is without an entry.
  [[nodiscard]] Result<Value> neighbour(const Value& actual) const override {
    return Value{{1, actual.at(1) == 1 ? 2 : 1}};
  }

  Status write(WritableNic& nic, const Value& wanted) const override { return write_dscp_table(nic, wanted); }
};

// 1 for DSCP and 0 for PCP.
class TrustSetting : public Setting {
 public:
  TrustSetting() : Setting("trust", Owner::dcb, Phase::move) {}

  [[nodiscard]] std::optional<Value> parse(const Field& profile) const override {
    return as_value(profile[name()].choice({"pcp", "dscp"}));
  }
  [[nodiscard]] std::string format(const Value& value) const override {
    return value.at(0) != 0 ? "dscp" : "pcp";
  }

  [[nodiscard]] Result<Value> normalise(const Profile& profile, const Driver& driver) const override {
    if (driver.dscp_entry_restarts && scalar_of(profile, name()) == 1 && !profile.contains("dscp")) {
      return Error{EOPNOTSUPP, "this driver needs a dscp map to trust DSCP"};
    }
    return profile.at(name());
  }
  Result<Value> read(Nic& nic) const override {
    const auto table = read_dscp_table(nic);
    if (!table) return table.error();
    return scalar(has_entries(*table) ? 1 : 0);
  }
  [[nodiscard]] bool disturbs(const Driver& /*driver*/, const Value& /*actual*/,
                              const Value& /*wanted*/) const override {
    return true;
  }

  [[nodiscard]] Result<Value> neighbour(const Value& /*actual*/) const override {
    return Error{EOPNOTSUPP, "it is written as the DSCP map"};
  }

  Status write(WritableNic& nic, const Value& wanted) const override {
    // With no map to go by, do as mlnx_qos does.
    Value table = with_default({}, kDscpByClass);
    if (wanted.at(0) == 0) {
      for (auto& [dscp, mask] : table) mask = 0;
    }
    return write_dscp_table(nic, table);
  }
};

}  // namespace

// The map goes first: writing it also settles trust.
void add_dscp_settings(Settings& settings) {
  settings.push_back(std::make_unique<DscpSetting>());
  settings.push_back(std::make_unique<TrustSetting>());
}

}  // namespace roced
