#include "tests/support/frames.h"

namespace roced::test {

Octets lldp_frame(const std::string& system_name, const std::vector<Octets>& tlvs) {
  Octets frame = {0x01, 0x80, 0xc2, 0, 0, 0x0e, 2, 0, 0, 0, 0, 1, 0x88, 0xcc};
  const auto add = [&](unsigned type, const Octets& body) {
    frame.push_back(static_cast<std::uint8_t>(type << 1U | body.size() >> 8U));
    frame.push_back(static_cast<std::uint8_t>(body.size()));
    frame.insert(frame.end(), body.begin(), body.end());
  };
  add(1, {4, 2, 0, 0, 0, 0, 1});
  add(2, {5, 'E', 't', 'h', 'e', 'r', 'n', 'e', 't', '8'});
  add(3, {0, 120});
  add(5, {system_name.begin(), system_name.end()});
  for (const Octets& tlv : tlvs) add(127, tlv);
  add(0, {});
  return frame;
}

}  // namespace roced::test
