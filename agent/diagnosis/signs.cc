#include "agent/diagnosis/signs.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/catalog/conditions.h"
#include "agent/diagnosis/cables.h"
#include "roced/text.h"

namespace roced::fleet {
namespace {

// Each loss stalls a connection for about this long.
constexpr double kSecondsOfALoss = 1e-3;
constexpr double kMostHarmOfLoss = 0.2;
// DCQCN shares a full link out, and wastes little of it.
constexpr double kHarmOfCnps = 0.1;

double cnp_share(const Observation& port, const char* cnps, const std::string& way) {
  constexpr double kLoadedPackets = 1000;
  constexpr double kLargestPacket = 4200;
  // Prometheus has only the bytes of a port's functions.
  const double packets = std::max(port.rate(way + "_rdma_packets_per_second"),
                                  port.rate(way + "_rdma_bytes_per_second") / kLargestPacket);
  return packets < kLoadedPackets ? 0 : std::min(1.0, port.rate(cnps) / packets);
}

class SignReader {
 public:
  SignReader(const Observation& port, std::vector<std::string>& over) : port_(port), over_(over) {}

  Signs read() {
    read_link();
    read_pauses("tx", Condition::pfc_storm_source, port_.normal.tx_pause_share, "slow_host");
    read_pauses("rx", Condition::pfc_storm_victim, port_.normal.rx_pause_share, "congestion_outbound");
    read_cnps();
    for (const api::ActiveCondition& active : port_.conditions) read_condition(active);
    read_lesser_counters();
    read_settings();
    if (port_.link.previous) over_.push_back(port_.title() + ": " + describe_replacement(port_.link));
    return std::move(signs_);
  }

 private:
  Sign& note(const std::string& cause, std::string line, double harm = 0, const std::string& since = {},
             bool ongoing = true) {
    auto sign = std::ranges::find(signs_, cause, &Sign::cause);
    if (sign == signs_.end()) sign = signs_.insert(sign, {.port = &port_, .cause = cause, .ongoing = false});
    sign->evidence.push_back(std::move(line));
    sign->harm += harm;
    sign->ongoing = sign->ongoing || ongoing;
    if (sign->since.empty() || (!since.empty() && since < sign->since)) sign->since = since;
    return *sign;
  }

  void read_link() {
    constexpr std::int64_t kRecentSeconds = 300;
    const api::ActiveCondition* missing = port_.find(Condition::port_missing);
    const api::ActiveCondition* down = port_.find(Condition::link_down);
    const std::string how = down == nullptr ? "" : down->cause;
    const std::string since = down == nullptr ? "" : down->since;
    if (missing != nullptr) {
      note("driver",
           missing->cause == "rdma_device" ? "the netdev has no RDMA device" : "the port is not there", 1,
           missing->since);
    } else if (!port_.present) {
      note("driver", "the port is not there", 1);
    } else if (port_.admin_up == false || how == "admin") {
      note("admin_down", "it is administratively down", 1, since);
    } else if (how == "rdma" || (port_.up == true && port_.rdma_active == false)) {
      note("link_down", "the netdev is up, but the RDMA port is not active", 1, since);
    } else if (port_.up == false || down != nullptr) {
      note("link_down", "it has no carrier", 1, since);
    }
    for (const api::StaleSource& stale : port_.stale)
      note("driver", fmt::format("its {} reads {}", stale.source,
                                 stale.last_error.empty() ? "do not return" : "fail: " + stale.last_error));
    if (const auto ago = port_.reappeared_seconds_ago; signs_.empty() && ago && *ago < kRecentSeconds)
      over_.push_back(
          fmt::format("{} came back {} s ago, which ended every connection on it", port_.title(), *ago));
  }

  void read_pauses(const std::string& way, Condition storm, double normal, const char* milder) {
    constexpr double kLastingSeconds = 3;
    constexpr double kLongestLull = 5;
    const api::ActiveCondition* active = port_.find(storm);
    const double share = port_.rate(way + "_pause_share");
    const double peak = port_.rate(way + "_pause_peak");
    if (active == nullptr && share <= normal) return;
    const double quiet = port_.rate(way + "_pause_quiet_seconds");
    const bool lasted = port_.rate(way + "_pause_span_seconds") >= kLastingSeconds;
    const char* what = way == "tx" ? "it pauses its switch" : "its switch pauses it";
    if (quiet > 0 && !lasted) {
      over_.push_back(fmt::format("{} {} in one short burst, {:.0f} s ago", port_.title(),
                                  way == "tx" ? "paused its switch" : "was paused", quiet));
      return;
    }
    const bool ongoing = quiet <= kLongestLull;
    std::string line =
        fmt::format("{} {} of the time{}; normal is under {}", what, format_percent(share),
                    peak > 1.5 * share ? ", at times " + format_percent(peak) : "", format_percent(normal));
    if (active != nullptr && active->cause == "storm_error")
      line += "; the NIC paused for so long that it gave up";
    if (!ongoing) line += fmt::format("; that stopped {:.0f} s ago", quiet);
    // A storm that has only begun has not yet shown in the window's mean.
    const double harm = active != nullptr && quiet == 0 && lasted ? std::max(share, peak) : share;
    note(active == nullptr ? milder : row_of(storm).cause, line, harm, active == nullptr ? "" : active->since,
         ongoing);
  }

  void read_cnps() {
    const api::ActiveCondition* spike = port_.find(Condition::cnp_spike);
    if (spike == nullptr) return;
    for (const std::string way : {"inbound", "outbound"}) {
      const double share = way == "inbound" ? inbound_cnp_share(port_) : outbound_cnp_share(port_);
      if (spike->cause != way && share <= port_.normal.cnp_share) continue;
      const std::string line =
          spike->cause == way && !spike->detail.empty()
              ? spike->detail
              : fmt::format("CNPs for {} of the packets that it {}; a few per cent are normal",
                            format_percent(share), way == "inbound" ? "receives" : "sends");
      note("congestion_" + way, line, share * kHarmOfCnps, spike->since, share > 0);
    }
  }

  // Any other condition is taken as its row in the catalogue says.
  void read_condition(const api::ActiveCondition& active) {
    constexpr double kRiskOfLostProtection = 0.25;
    const ConditionRow* row = find_condition(active.condition);
    if (row == nullptr) {
      if (active.condition == "config_contested" || active.condition == "undo_failed" ||
          active.condition == "repair_failed")
        note("drift", active.condition + (active.detail.empty() ? "" : ": " + active.detail), 0, active.since)
            .risk += 0.01;
      return;
    }
    if (*row->meaning == '\0') return;
    const std::string cause =
        row->condition == Condition::physical_errors && active.cause == "icrc" ? "corruption" : row->cause;
    std::vector<std::string> rates;
    double most = 0;
    bool is_measured = false;
    for (const Symptom& symptom : symptoms()) {
      if (symptom.condition != row->condition || !port_.rates.contains(symptom.rate)) continue;
      is_measured = true;
      most = std::max(most, port_.rate(symptom.rate));
      if (port_.rate(symptom.rate) > 0)
        rates.push_back(fmt::format("{}: {} a second", symptom.what, format_si(port_.rate(symptom.rate))));
    }
    const double harm = std::min(kMostHarmOfLoss, most * kSecondsOfALoss);
    Sign& sign = note(
        cause, fmt::format("{} ({})", active.detail.empty() ? row->meaning : active.detail, active.condition),
        harm, active.since, !is_measured || most > 0);
    if (row->condition == Condition::firmware_unhealthy && active.cause == "fatal") sign.harm += 1;
    if (row->condition == Condition::protection_lost) sign.risk += kRiskOfLostProtection;
    if (row->condition == Condition::wrong_priority && !port_.class_advice.empty())
      sign.next_step = "give the job " + port_.class_advice + ", and check that the switch keeps the DSCP";
    if (is_measured)
      sign.evidence.push_back(rates.empty() ? "there were none in the time that was judged"
                                            : join(rates, "; ") + "; normal is none");
  }

  // These raise no condition, and are still worth a word to someone who asks.
  void read_lesser_counters() {
    if (const double rate = port_.rate("adaptive_retransmissions_per_second");
        rate > port_.normal.retransmissions_per_second)
      note("loss", fmt::format("each second, {} adaptive retransmissions; normal is under {}",
                               format_si(rate), format_si(port_.normal.retransmissions_per_second)));
    if (const double rate = port_.rate("discards_per_second");
        rate > port_.normal.retransmissions_per_second && port_.find(Condition::lossless_discards) == nullptr)
      note("loss", fmt::format("each second, the port itself drops {} packets, as it would without PFC",
                               format_si(rate)));
    if (port_.rate("module_events_per_second") > 0) note("cable", "the optic was pulled, or overheated");
  }

  void read_settings() {
    constexpr double kRiskOfAGap = 0.1;
    std::map<std::string, std::string> holds;  // the first of each reason
    double risk = std::ranges::any_of(port_.changes, &api::Change::protective) ? kRiskOfAGap : 0;
    for (const api::Change& change : port_.changes) {
      note("drift", change.before ? fmt::format("{} is {}, not {}", change.setting, *change.before,
                                                change.after.value_or(""))
                                  : change.setting + " has drifted")
          .risk += std::exchange(risk, 0);
      if (!change.held.empty())
        holds.try_emplace(change.held, change.setting + " is held because " + change.held_because);
    }
    for (const auto& [reason, hold] : holds) note("drift", hold);
  }

  const Observation& port_;
  std::vector<std::string>& over_;
  Signs signs_;
};

}  // namespace

double inbound_cnp_share(const Observation& port) { return cnp_share(port, "cnps_sent_per_second", "rx"); }
double outbound_cnp_share(const Observation& port) {
  return cnp_share(port, "cnps_handled_per_second", "tx");
}

void read_signs(const Observation& port, Signs& signs, std::vector<std::string>& over) {
  std::ranges::move(SignReader(port, over).read(), std::back_inserter(signs));
}

}  // namespace roced::fleet
