#include "roced/text.h"

#include "tests/support/matchers.h"

namespace roced::test {

TEST(Text, OutsideTextStaysText) {
  EXPECT_EQ(printable("é\x1b[2J\xc2\x9b\xff"), R"(é\x1b[2J\xc2\x9b\xff)");
  EXPECT_EQ(shell_word("eth0.100"), "eth0.100");
  EXPECT_EQ(shell_word("a'$(b)"), R"('a'\''$(b)')");
}

TEST(Text, NumbersAndTimes) {
  EXPECT_EQ(parse_unsigned("010"), 10);
  EXPECT_EQ(parse_unsigned("18446744073709551616"), std::nullopt);
  EXPECT_EQ(parse_duration("1.5 MIN"), 90s);
  EXPECT_EQ(parse_duration("-1s"), std::nullopt);
  EXPECT_EQ(format_si(999'600), "1M");
  EXPECT_EQ(format_time(WallTime(86'400'001ms)), "1970-01-02T00:00:00.001Z");
}

}  // namespace roced::test
