#include <bit>

#include "agent/nic/setting.h"
#include "roced/profile_facts.h"

namespace roced {
namespace {

// The APP entry for UDP port 4791, from which Broadcom's firmware takes RoCEv2's priority. A mask.
class RoceAppSetting : public Setting {
 public:
  RoceAppSetting() : Setting("roce.app_priority", Owner::dcb, Phase::move) {}

  [[nodiscard]] std::optional<Value> parse(const Field& profile) const override {
    const auto priority = profile[name()].integer(0, kPriorities - 1);
    return priority ? std::optional(scalar(std::int64_t{1} << *priority)) : std::nullopt;
  }
  [[nodiscard]] std::string format(const Value& value) const override {
    const bool single = std::has_single_bit(static_cast<std::uint64_t>(value.at(0)));
    return single ? std::to_string(lowest_priority(value.at(0))) : format_priorities(value.at(0));
  }
  Result<Value> read(Nic& nic) const override {
    if (!nic.driver().takes_port_entries) return Error{EOPNOTSUPP, "the driver takes only DSCP entries"};
    if (!nic.dcb()) return nic.dcb().error();
    std::int64_t mask = 0;
    for (const dcb::App& app : nic.dcb()->apps) {
      if (app.priority < kPriorities && app == entry(app.priority)) mask |= std::int64_t{1} << app.priority;
    }
    return scalar(mask);
  }
  [[nodiscard]] Result<Value> neighbour(const Value& actual) const override {
    return scalar(actual.at(0) == 0 ? 1 : 0);
  }

  Status write(WritableNic& nic, const Value& wanted) const override {
    const auto actual = read(nic);
    if (!actual) return actual.error();
    Status status;
    for (std::uint8_t priority = 0; status && priority < kPriorities; ++priority) {
      if (has_priority(actual->at(0) & ~wanted.at(0), priority))
        status = nic.write_dcb(dcb::DeleteApp{entry(priority)});
    }
    for (std::uint8_t priority = 0; status && priority < kPriorities; ++priority) {
      if (has_priority(wanted.at(0) & ~actual->at(0), priority))
        status = nic.write_dcb(dcb::AddApp{entry(priority)});
    }
    return status;
  }

 private:
  static dcb::App entry(std::uint8_t priority) { return {dcb::kSelectUdpPort, priority, dcb::kRoceUdpPort}; }
};

}  // namespace

void add_roce_app_setting(Settings& settings) { settings.push_back(std::make_unique<RoceAppSetting>()); }

}  // namespace roced
