#include "agent/health/lldp.h"

#include "tests/support/frames.h"
#include "tests/support/matchers.h"
#include "tests/support/rig.h"

namespace roced::test {
namespace {

std::vector<std::string> topics_in_dispute(const Octets& tlv) {
  std::vector<std::string> topics;
  const Profile host = config_of(lossless()).profiles.at("lossless");
  for (const Disagreement& found : compare_with_neighbor(*parse_lldp(lldp_frame("leaf", {tlv})), host))
    topics.push_back(found.topic);
  return topics;
}

Octets cee_tlv(std::uint8_t type, const Octets& value, std::uint8_t flags = 0x80) {
  Octets tlv = {0x00,
                0x1b,
                0x21,
                0x02,
                static_cast<std::uint8_t>(type << 1U),
                static_cast<std::uint8_t>(4 + value.size()),
                0,
                0,
                flags,
                0};
  std::ranges::copy(value, std::back_inserter(tlv));
  return tlv;
}

Octets ets_tlv(std::uint8_t share_of_class_3, std::uint8_t subtype = 0x0a) {
  return {0x00, 0x80, 0xc2, subtype, 0, 0x00, 0x03, 0x00, 0x00, 50, 0, 0, share_of_class_3,
          0,    0,    0,    0,       2, 2,    2,    2,    2,    2,  2, 2};
}

}  // namespace

TEST(Lldp, APortDescriptionThatIsANameNamesThePort) {
  const auto names = [](const std::string& id, const std::string& description) {
    Octets frame = lldp_frame("leaf", {}, id);
    frame.back() = static_cast<std::uint8_t>(description.size());
    frame[frame.size() - 2] = 4 << 1;
    frame.insert(frame.end(), description.begin(), description.end());
    const Neighbor heard = *parse_lldp(frame);
    return heard.port + " " + heard.port_description;
  };
  EXPECT_EQ(names("513", "et-0/0/1.0"), "et-0/0/1 513");
  EXPECT_EQ(names("etp4", "Ethernet12"), "etp4 Ethernet12");
  EXPECT_EQ(names("Ethernet1/1", "to gpu001"), "Ethernet1/1 ");
}

TEST(Lldp, EachTlvIsComparedWithTheHost) {
  EXPECT_THAT(topics_in_dispute(pfc_tlv(1 << 3)), IsEmpty());
  EXPECT_THAT(topics_in_dispute(pfc_tlv(1 << 4)), ElementsAre("pfc"));
  EXPECT_THAT(topics_in_dispute(ets_tlv(50)), IsEmpty());
  EXPECT_THAT(topics_in_dispute(ets_tlv(20)), ElementsAre("ets"));
  EXPECT_THAT(topics_in_dispute({0x00, 0x80, 0xc2, 0x0c, 0, 3 << 5 | 5, 0, 26}), IsEmpty());
  EXPECT_THAT(topics_in_dispute({0x00, 0x80, 0xc2, 0x0c, 0, 5 << 5 | 3, 0x12, 0xb7}), ElementsAre("app"));
  EXPECT_THAT(topics_in_dispute({0x00, 0x12, 0x0f, 0x04, 0x24, 0x00}), IsEmpty());
  EXPECT_THAT(topics_in_dispute({0x00, 0x12, 0x0f, 0x04, 0x05, 0xee}), ElementsAre("frame_size"));
}

TEST(Lldp, EveryEntryOfADscpIsCompared) {
  const Neighbor leaf = *parse_lldp(lldp_frame("leaf", {{0x00, 0x80, 0xc2, 0x0c, 0, 3 << 5 | 5, 0, 26}}));
  const Profile host = {{"dscp", {{26, 1 << 3 | 1 << 6}}}};
  EXPECT_THAT(compare_with_neighbor(leaf, host),
              ElementsAre(testing::Field(&Disagreement::detail, HasSubstr("6 here"))));
}

TEST(Lldp, TheSwitchsOwnEgressIsNotWhatItAsksOfTheHost) {
  EXPECT_THAT(topics_in_dispute(ets_tlv(20, 0x09)), IsEmpty());
}

TEST(Lldp, CeeIsComparedToo) {
  EXPECT_THAT(topics_in_dispute(cee_tlv(3, {1 << 3, 8})), IsEmpty());
  EXPECT_THAT(topics_in_dispute(cee_tlv(3, {1 << 4, 8})), ElementsAre("pfc"));
  EXPECT_THAT(topics_in_dispute(cee_tlv(3, {1 << 4, 8}, 0)), IsEmpty());
  EXPECT_THAT(topics_in_dispute(cee_tlv(2, {0, 1, 0, 0, 50, 50, 0, 0, 0, 0, 0, 0, 8})), IsEmpty());
  EXPECT_THAT(topics_in_dispute(cee_tlv(2, {0, 1, 0, 0, 80, 20, 0, 0, 0, 0, 0, 0, 8})), ElementsAre("ets"));
  EXPECT_THAT(topics_in_dispute(cee_tlv(4, {0x12, 0xb7, 1, 0x1b, 0x21, 1 << 3})), IsEmpty());
  EXPECT_THAT(topics_in_dispute(cee_tlv(4, {0x12, 0xb7, 1, 0x1b, 0x21, 1 << 5})), ElementsAre("app"));
}

TEST(Lldp, AFrameCutInsideATlvIsRefused) {
  Octets frame = lldp_frame("leaf");
  EXPECT_EQ(parse_lldp(frame)->port, "Ethernet8");
  frame.resize(frame.size() - 3);
  EXPECT_FALSE(parse_lldp(frame));
}

}  // namespace roced::test
