#include "agent/metrics/exposition.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "agent/metrics/catalog.h"
#include "collectors/counter_table.h"
#include "roced/text.h"
#include "roced/version.h"

namespace roced {
namespace {

using Label = prometheus::ClientMetric::Label;

struct CatalogPlace {
  std::size_t family = 0;
  std::vector<std::string> labels;
};

const CatalogPlace& place_of(std::string_view name) {
  static const auto places = [] {
    std::unordered_map<std::string_view, CatalogPlace> found;
    std::size_t family = counter_table().size();
    for (const MetricEntry& entry : metric_catalog())
      found[entry.name] = {family++, split(entry.labels, ' ')};
    return found;
  }();
  return places.at(name);
}

const char* name_of(Direction direction) { return direction == Direction::rx ? "rx" : "tx"; }

// The counter table's families, then the catalog's. The serializer does not check label values, so outside
// text must be made printable before it comes here.
class Families {
 public:
  Families() {
    using Type = prometheus::MetricType;
    families_.reserve(counter_table().size() + metric_catalog().size());
    for (const CounterRow& row : counter_table())
      families_.push_back({row.metric, row.help, row.gauge ? Type::Gauge : Type::Counter});
    for (const MetricEntry& entry : metric_catalog()) {
      const std::string name = entry.name;
      families_.push_back({name, entry.help,
                           name.ends_with("_total")   ? Type::Counter
                           : name == "roce_raw_value" ? Type::Untyped
                                                      : Type::Gauge});
    }
  }

  void set_port(const Port& port) {
    port_labels_ = {{"netdev", printable(port.netdev)},
                    {"device", printable(port.device.name)},
                    {"port", port.number == 0 ? "" : std::to_string(port.number)}};
  }

  template <typename Number>
  void add(std::string_view name, Number value, std::initializer_list<std::string_view> label_values = {}) {
    const CatalogPlace& place = place_of(name);
    auto& labels = add_series(place.family, static_cast<double>(value), label_values.size());
    auto label = place.labels.begin();
    for (const std::string_view text : label_values) labels.push_back({*label++, std::string(text)});
  }

  template <typename Number>
  void add_known(std::string_view name, const std::optional<Number>& value, double factor = 1) {
    if (value) add(name, static_cast<double>(*value) * factor);
  }

  void add_reading(const Reading& reading) {
    const SeriesKey key = reading.key;
    auto& labels = add_series(key.row, static_cast<double>(reading.value) / row_of(key).per_unit, 2);
    if (key.priority != kNoPriority) labels.push_back({"priority", std::to_string(key.priority)});
    if (key.direction != Direction::none) labels.push_back({"direction", name_of(key.direction)});
  }

  std::string serialize() {
    std::erase_if(families_, [](const auto& family) { return family.metric.empty(); });
    return prometheus::TextSerializer().Serialize(families_);
  }

 private:
  std::vector<Label>& add_series(std::size_t family, double value, std::size_t more_labels) {
    prometheus::ClientMetric& metric = families_[family].metric.emplace_back();
    metric.counter.value = metric.gauge.value = metric.untyped.value = value;
    metric.label.reserve(port_labels_.size() + more_labels);
    metric.label.assign(port_labels_.begin(), port_labels_.end());
    return metric.label;
  }

  std::vector<prometheus::MetricFamily> families_;
  std::vector<Label> port_labels_;
};

void add_link_metrics(Families& out, const PortSnapshot& port) {
  out.add_known("roce_link_up", port.up);
  out.add_known("roce_rdma_port_active", port.rdma_active);
  out.add_known("roce_link_speed_bytes_per_second", port.speed_mbit, 1e6 / 8);
  if (port.link) {
    out.add_known("roce_link_flaps_total", port.link->carrier_losses);
    if (port.link->mtu > 0) out.add("roce_link_mtu_bytes", port.link->mtu);
    if (port.enforced || port.repair_flaps > 0) out.add("roce_link_repair_flaps_total", port.repair_flaps);
  }
  out.add_known("roce_pcie_link_transfers_per_second", port.pcie.gigatransfers, 1e9);
  out.add_known("roce_pcie_link_max_transfers_per_second", port.pcie.max_gigatransfers, 1e9);
  out.add_known("roce_pcie_link_width", port.pcie.width);
  out.add_known("roce_pcie_link_max_width", port.pcie.max_width);
  if (port.neighbor) out.add("roce_neighbor_info", 1, {port.neighbor->name, port.neighbor->port});
}

void add_counter_metrics(Families& out, const PortSnapshot& port) {
  for (const Reading& reading : port.counters.readings) out.add_reading(reading);
  for (const auto& [source, values] : port.raw_counters) {
    std::set<std::string_view> seen;
    for (const auto& [name, value] : values) {
      if (seen.insert(name).second) out.add("roce_raw_value", value, {name_of(source), name});
    }
  }
  const auto add_peak = [&](const char* name, Trace trace, const char* direction) {
    if (!std::isnan(port.peaks[trace]))
      out.add(name, std::round(double{port.peaks[trace]} * 1e4) / 1e4, {direction});
  };
  add_peak("roce_pause_peak_ratio", Trace::rx_pause_share, "rx");
  add_peak("roce_pause_peak_ratio", Trace::tx_pause_share, "tx");
  add_peak("roce_cnp_peak_per_second", Trace::cnps_handled, "rx");
  add_peak("roce_cnp_peak_per_second", Trace::cnps_sent, "tx");
}

void add_config_metrics(Families& out, const PortSnapshot& port) {
  constexpr std::array<std::string_view, 6> kMainSettings = {
      "mtu", "trust", "global_pause", "pfc.priorities", "ecn.priorities", "roce.tos"};
  for (const SettingStatus& status : port.plan.settings) {
    const SettingState state = port.settings_known ? status.state : SettingState::unreadable;
    const bool known = state == SettingState::in_sync || state == SettingState::drifted;
    out.add("roce_config_state", 1, {status.setting, name_of(state)});
    if (known) out.add("roce_config_drift", state == SettingState::drifted, {status.setting});
    if (!known || std::ranges::count(kMainSettings, status.setting) == 0) continue;
    out.add("roce_config_wanted", status.wanted.at(0), {status.setting});
    out.add("roce_config_actual", status.actual.at(0), {status.setting});
  }
  for (const auto& [setting, count] : port.repairs) {
    if (count.ok > 0) out.add("roce_config_repairs_total", count.ok, {setting, "ok"});
    if (count.failed > 0) out.add("roce_config_repairs_total", count.failed, {setting, "failed"});
  }
  if (port.last_write) out.add("roce_config_last_write_timestamp_seconds", to_seconds(*port.last_write));
  if (port.freeze) out.add("roce_freeze_start_timestamp_seconds", to_seconds(port.freeze->since));
}

void add_port_metrics(Families& out, const PortSnapshot& port) {
  const Port& identity = port.port;
  out.set_port(identity);
  out.add("roce_port_info", 1,
          {printable(identity.driver.driver), printable(identity.driver.version),
           printable(identity.firmware()), printable(identity.pci), printable(identity.link_layer),
           printable(port.profile), port.enforced ? "enforce" : "observe"});
  out.add("roce_port_declared", port.declared);
  add_link_metrics(out, port);
  add_counter_metrics(out, port);
  add_config_metrics(out, port);
  for (const ConditionStatus& status : port.conditions) {
    const char* name = name_of(status.condition);
    out.add("roce_condition_active", status.active, {name});
    out.add("roce_condition_episodes_total", status.episodes, {name});
    if (status.active && !status.cause.empty()) out.add("roce_condition_cause_info", 1, {name, status.cause});
  }
  for (const SourceStatus& source : port.sources) {
    const char* name = name_of(source.source);
    out.add("roce_source_stale", source.stale, {name});
    if (source.errors > 0) out.add("roce_source_errors_total", source.errors, {name});
    if (source.source == Source::ethtool || source.source == Source::settings) {
      out.add("roce_source_interval_seconds", std::round(to_seconds(source.interval) * 1000) / 1000, {name});
    }
  }
}

void add_agent_metrics(Families& out, const Snapshot& snapshot) {
  out.add("roced_build_info", 1, {kVersion, snapshot.simulated ? "true" : "false"});
  out.add("roced_config_info", 1, {snapshot.config_hash});
  out.add("roced_config_valid", snapshot.config_valid);
  out.add("roced_config_last_reload_successful", snapshot.last_reload_ok && snapshot.config_valid);
  if (snapshot.journal_error) out.add("roced_journal_writable", snapshot.journal_error->empty());
  out.add("roced_discovery_stale", snapshot.discovery_stale);
  out.add("roced_ports", std::ranges::count(snapshot.ports, true, &PortSnapshot::present));
  out.add("roced_rtnl_seconds_total", to_seconds(snapshot.rtnl_time));
  out.add("roced_events_lost_total", snapshot.events_lost);
  for (const auto& [source, totals] : snapshot.reads) {
    out.add("roced_reads_total", totals.reads, {source});
    out.add("roced_read_errors_total", totals.errors, {source});
    out.add("roced_read_seconds_total", to_seconds(totals.time), {source});
  }
  for (const auto& [check, status] : snapshot.checks) out.add("roced_check_status", status, {check});
}

}  // namespace

std::string render_metrics(const Snapshot& snapshot, const std::optional<ProcessFigures>& process) {
  Families out;
  add_agent_metrics(out, snapshot);
  if (process) {
    out.add("process_cpu_seconds_total", process->cpu_seconds);
    out.add("process_start_time_seconds", process->start_time);
    out.add("process_max_fds", process->most_descriptors);
    out.add_known("process_resident_memory_bytes", process->resident_bytes);
    out.add_known("process_open_fds", process->open_descriptors);
  }
  for (const PortSnapshot& port : snapshot.ports) add_port_metrics(out, port);
  return out.serialize();
}

}  // namespace roced
