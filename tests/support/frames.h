#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace roced::test {

using Octets = std::vector<std::uint8_t>;

// From a switch's port "Ethernet8", valid for 120 s. Each of `tlvs` is an organisation's TLV, from its number
// on.
Octets lldp_frame(const std::string& system_name, const std::vector<Octets>& tlvs = {});

inline Octets pfc_tlv(std::uint8_t mask) { return {0x00, 0x80, 0xc2, 0x0b, 0x08, mask}; }

}  // namespace roced::test
