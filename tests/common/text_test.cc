#include "common/text.h"

#include "common/spelling.h"
#include "common/units.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

TEST(Text, CannotSteerATerminal) {
  EXPECT_EQ(Printable("a\x1b[2Jb\r\xc2\x9b"
                      "c\tµ\n"),
            "a[2Jbc\tµ\n");
}

TEST(Text, IsAlwaysValidUtf8) {
  EXPECT_EQ(ValidUtf8("\xff é"), " é");
  EXPECT_EQ(Shorten("aé", 2), "a…");
}

TEST(Spelling, NamesTheNearestOrAll) {
  EXPECT_EQ(Suggest("thread", {"group", "threads"}), "; did you mean \"threads\"?");
  EXPECT_EQ(Suggest("zzzzzz", {"group", "threads"}), "; the choices are group, threads");
}

TEST(Units, Format) {
  EXPECT_EQ(FormatDuration(-12.4), "-12 ns");
  EXPECT_EQ(FormatDuration(1020), "1.02 µs");
  EXPECT_EQ(FormatDuration(230'040), "230.0 µs");
  EXPECT_EQ(FormatDuration(999'990), "1.00 ms");
  EXPECT_EQ(FormatBytes(1.5 * (1 << 30)), "1.5 GiB");
  EXPECT_EQ(FormatCount(1'234'567), "1,234,567");
  EXPECT_EQ(FormatParameter(64 << 20), "64Mi");
  EXPECT_EQ(FormatParameter(50'000), "50000");
}

TEST(Units, ATimeNeedsItsUnit) {
  EXPECT_EQ(ParseSeconds("1m30s", "x").value(), 90);
  for (const char* text : {"10", "0s", "-1s", "soon"})
    EXPECT_FALSE(ParseSeconds(text, "x").ok()) << text;
}

}  // namespace
}  // namespace gpucmp
