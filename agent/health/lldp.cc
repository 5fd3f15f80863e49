#include "agent/health/lldp.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "agent/nic/cover.h"
#include "roced/profile_facts.h"
#include "roced/text.h"

namespace roced {
namespace {

using Octets = std::span<const std::uint8_t>;

enum TlvType : std::uint8_t {
  kEndTlv = 0,
  kChassisTlv = 1,
  kPortTlv = 2,
  kTimeToLiveTlv = 3,
  kPortDescriptionTlv = 4,
  kSystemNameTlv = 5,
  kOrganisationTlv = 127
};
// An organisation's number, then its subtype.
constexpr std::uint32_t kEtsRecommendation = 0x0080c20a;  // the Configuration is only the switch's own egress
constexpr std::uint32_t kPfcConfiguration = 0x0080c20b;
constexpr std::uint32_t kApplicationPriority = 0x0080c20c;
constexpr std::uint32_t kMaxFrameSize = 0x00120f04;
constexpr std::uint32_t kCeeDcbx = 0x001b2102;

enum CeeFeature : std::uint8_t { kCeeGroups = 2, kCeePfc = 3, kCeeApplications = 4 };

std::uint16_t two_octets(Octets bytes) { return static_cast<std::uint16_t>(bytes[0] << 8U | bytes[1]); }

std::string lldp_text(Octets bytes) {
  constexpr std::size_t kLongest = 128;
  const std::string text(bytes.begin(), bytes.end());
  return printable(trim(std::string_view(text).substr(0, std::min(kLongest, text.find('\0')))));
}

std::string lldp_identifier(Octets body, std::uint8_t mac_subtype) {
  const Octets value = body.subspan(1);
  // The subtype after "MAC address" is "network address", which is not text either.
  if (body[0] != mac_subtype && body[0] != mac_subtype + 1) return lldp_text(value);
  std::vector<std::string> octets;
  for (const std::uint8_t byte : value.first(std::min<std::size_t>(value.size(), 17)))
    octets.push_back(fmt::format("{:02x}", byte));
  return join(octets, ":");
}

// A description is free text, which by default is the port's name. Junos gives an ifIndex as the id, and a
// bare lldpd a MAC address.
void name_port(Neighbor& neighbor, std::string description) {
  constexpr std::string_view kOfNames = "0123456789/:.-_abcdefghijklmnopqrstuvwxyz";
  const bool is_name =
      any_glob_matches({"eth[0-9]*", "ethernet[0-9]*", "swp[0-9]*", "[a-z][a-z]-[0-9]*/*/*", "*gig*[0-9]/*"},
                       lower(description)) &&
      lower(description).find_first_not_of(kOfNames) == std::string::npos;
  if (!is_name) return;
  if (description.ends_with(".0")) description.resize(description.size() - 2);
  const bool id_is_opaque = parse_unsigned(neighbor.port) || glob_match("*:*:*:*:*:*", neighbor.port);
  if (id_is_opaque) std::swap(neighbor.port, description);
  if (description != neighbor.port) neighbor.port_description = std::move(description);
}

// Visits each type and body, up to an end mark. False when one runs past the end.
template <typename Visit>
bool for_each_tlv(Octets rest, Visit visit) {
  while (rest.size() >= 2) {
    const unsigned type = two_octets(rest) >> 9U;
    const std::size_t length = two_octets(rest) & 0x1ffU;
    if (type == kEndTlv) break;
    if (rest.size() < 2 + length) return false;
    visit(type, rest.subspan(2, length));
    rest = rest.subspan(2 + length);
  }
  return true;
}

// Four octets of classes and eight of shares, in both dialects.
dcb::Ets parse_classes(Octets table) {
  dcb::Ets ets;
  for (std::size_t index = 0; index < kPriorities; ++index) {
    ets.class_of.at(index) = (index % 2 == 0 ? table[index / 2] >> 4U : table[index / 2]) & 15U;
    ets.share.at(index) = table[4 + index];
  }
  ets.algorithm.fill(dcb::kShared);
  return ets;
}

void parse_cee_feature(unsigned type, Octets body, Neighbor& neighbor) {
  constexpr unsigned kEnabled = 0x80;
  if (body.size() < 5 || (body[2] & kEnabled) == 0) return;
  const Octets value = body.subspan(4);
  if (type == kCeePfc) neighbor.pfc = value[0];
  if (type == kCeeGroups && value.size() >= 12) neighbor.ets = parse_classes(value);
  for (std::size_t at = 0; type == kCeeApplications && at + 6 <= value.size(); at += 6) {
    const bool is_port = (value[at + 2] & 3U) == 1;
    if (!is_port || value[at + 5] == 0) continue;
    neighbor.apps.push_back({dcb::kSelectUdpPort, static_cast<std::uint8_t>(lowest_priority(value[at + 5])),
                             two_octets(value.subspan(at))});
  }
}

void parse_organisation_tlv(Octets body, Neighbor& neighbor, Neighbor& in_cee) {
  const std::uint32_t kind =
      static_cast<std::uint32_t>(two_octets(body)) << 16U | two_octets(body.subspan(2));
  const Octets value = body.subspan(4);
  if (kind == kMaxFrameSize && value.size() >= 2) neighbor.max_frame_size = two_octets(value);
  if (kind == kPfcConfiguration && value.size() >= 2) neighbor.pfc = value[1];
  if (kind == kEtsRecommendation && value.size() >= 21) {
    neighbor.ets = parse_classes(value.subspan(1));
    std::ranges::copy(value.subspan(13, kPriorities), neighbor.ets->algorithm.begin());
  }
  if (kind == kCeeDcbx)
    for_each_tlv(value, [&](unsigned type, Octets feature) { parse_cee_feature(type, feature, in_cee); });
  for (std::size_t at = 1; kind == kApplicationPriority && at + 3 <= value.size(); at += 3) {
    neighbor.apps.push_back({static_cast<std::uint8_t>(value[at] & 7U),
                             static_cast<std::uint8_t>(value[at] >> 5U), two_octets(value.subspan(at + 1))});
  }
}

// Class numbers are each end's own affair. What must agree is how a lossless priority is scheduled.
std::optional<std::string> compare_ets(const dcb::Ets& theirs, const Value& ours, std::int64_t priorities) {
  for (std::uint8_t priority = 0; priority < kPriorities; ++priority) {
    const std::uint8_t their_class = theirs.class_of.at(priority);
    if (!has_priority(priorities, priority) || their_class >= kPriorities || !ours.contains(priority))
      continue;
    const auto own = ours.find(kEtsClassEntry + static_cast<int>(ours.at(priority)));
    const std::uint8_t algorithm = theirs.algorithm.at(their_class);
    if (own == ours.end() || own->second > kEtsAlgorithm ||
        (algorithm != dcb::kShared && algorithm != dcb::kStrict))
      continue;
    const std::int64_t other = algorithm == dcb::kShared ? theirs.share.at(their_class) : kEtsAlgorithm;
    const auto describe = [](std::int64_t share) {
      return share == kEtsAlgorithm ? "strict" : fmt::format("{}%", share);
    };
    if (other != own->second) {
      return fmt::format("priority {} is {} on the switch and {} here", priority, describe(other),
                         describe(own->second));
    }
  }
  return std::nullopt;
}

std::optional<std::string> compare_apps(const std::vector<dcb::App>& apps, const Profile& host) {
  for (const dcb::App& app : apps) {
    const bool is_dscp = app.selector == dcb::kSelectDscp && app.protocol < kDscpValues;
    const bool is_roce =
        (app.selector == dcb::kSelectUdpPort || app.selector == 4) && app.protocol == dcb::kRoceUdpPort;
    const auto dscp = is_dscp ? std::optional<int>(app.protocol) : is_roce ? data_dscp(host) : std::nullopt;
    const auto ours = dscp ? priority_of_dscp(host, *dscp) : std::nullopt;
    if (ours && *ours != app.priority) {
      return fmt::format("{} is priority {} on the switch and {} here",
                         is_dscp ? fmt::format("DSCP {}", app.protocol) : "RoCE", app.priority, *ours);
    }
  }
  return std::nullopt;
}

}  // namespace

Result<Neighbor> parse_lldp(Octets frame) {
  constexpr std::size_t kEthernetHeader = 14;
  if (frame.size() < kEthernetHeader || two_octets(frame.subspan(12)) != 0x88cc)
    return Error{EINVAL, "not an LLDP frame"};
  Neighbor neighbor;
  bool has_time_to_live = false;
  Neighbor in_cee;
  std::string description;
  const bool whole = for_each_tlv(frame.subspan(kEthernetHeader), [&](unsigned type, Octets body) {
    const std::size_t length = body.size();
    if (type == kChassisTlv && length >= 2) neighbor.chassis = lldp_identifier(body, 4);
    if (type == kPortTlv && length >= 2) neighbor.port = lldp_identifier(body, 3);
    if (type == kPortDescriptionTlv) description = lldp_text(body);
    if (type == kSystemNameTlv) neighbor.name = lldp_text(body);
    if (type == kOrganisationTlv && length >= 4) parse_organisation_tlv(body, neighbor, in_cee);
    if (type == kTimeToLiveTlv && length >= 2) {
      neighbor.time_to_live = std::chrono::seconds(two_octets(body));
      has_time_to_live = true;
    }
  });
  if (!whole) return Error{EINVAL, "an LLDP TLV runs past the end of the frame"};
  // A switch that speaks both dialects means IEEE's.
  if (!neighbor.pfc && !neighbor.ets && neighbor.apps.empty())
    std::tie(neighbor.pfc, neighbor.ets, neighbor.apps) = std::tie(in_cee.pfc, in_cee.ets, in_cee.apps);
  if (neighbor.chassis.empty() || neighbor.port.empty() || !has_time_to_live)
    return Error{EINVAL, "a mandatory LLDP TLV is missing"};
  name_port(neighbor, std::move(description));
  if (neighbor.name.empty()) neighbor.name = neighbor.chassis;
  return neighbor;
}

std::vector<Disagreement> compare_with_neighbor(const Neighbor& neighbor, const Profile& host) {
  std::vector<Disagreement> found;
  const auto pfc = scalar_of(host, "pfc.priorities");
  if (neighbor.pfc && pfc && *neighbor.pfc != *pfc) {
    found.push_back({"pfc", fmt::format("PFC is on for {} on the switch and {} here",
                                        format_priorities(*neighbor.pfc), format_priorities(*pfc))});
  }
  if (neighbor.ets && host.contains("ets")) {
    if (auto detail = compare_ets(*neighbor.ets, host.at("ets"), pfc > 0 ? *pfc : kAllPriorities))
      found.push_back({"ets", *detail});
  }
  for (const Profile& possibility : possible_settings(host)) {
    const auto detail = compare_apps(neighbor.apps, possibility);
    if (!detail) continue;
    found.push_back({"app", *detail});
    break;
  }
  // Switches differ on whether the size includes the header, so only a certain shortfall counts.
  const auto mtu = scalar_of(host, "mtu");
  if (neighbor.max_frame_size && mtu && *neighbor.max_frame_size < *mtu) {
    found.push_back({"frame_size", fmt::format("the switch takes frames of {} bytes, and the MTU here is {}",
                                               *neighbor.max_frame_size, *mtu)});
  }
  return found;
}

}  // namespace roced
