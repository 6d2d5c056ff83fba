#include "server/daemon/audit.h"

#include <re2/re2.h>

#include "absl/strings/escaping.h"
#include "tests/matchers.h"
#include "tests/property.h"

namespace gpucmp {
namespace {

TEST(AuditProperty, NoValueForgesALineOrAField) {
  const RE2 form(R"re(\S+Z job job="((?:[ !#-\[\]-~]|\\[ -~])*)" user="alice"\n)re");
  ForSeeds(2000, [&](Dice& dice) {
    const std::string value =
        "x" + dice.Text({"\n", "\r", "\"", "\\", " user=", "\x1b[2J", "\xff", "é", {0}, "1"}, 20);
    const std::string line = LogLine("job", {{"job", value}, {"empty", ""}, {"user", "alice"}});
    std::string escaped;
    std::string unescaped;
    ASSERT_TRUE(RE2::FullMatch(line, form, &escaped)) << line;
    ASSERT_TRUE(absl::CUnescape(escaped, &unescaped));
    EXPECT_EQ(unescaped, value);
  });
}

TEST(Audit, ALineFitsIntoOneWriteToAPipe) {
  const std::string hostile(100'000, '\xff');
  const LogFields fields = {
      {"user", hostile}, {"job", hostile}, {"outcome", hostile}, {"refused", hostile}};
  EXPECT_LT(LogLine("job", fields).size(), PIPE_BUF - 200);
  EXPECT_THAT(LogLine("job", fields), testing::EndsWith("\\377...\"\n"));
}

TEST(Audit, HasOnlyAHashOfTheSource) {
  const auto line = [](const std::string& source) {
    v1::BenchmarkRequest request;
    request.mutable_job()->add_variants()->mutable_source()->set_content(source);
    return DescribeJob(request).back().second;
  };
  EXPECT_THAT(line("secret"), testing::MatchesRegex("[0-9a-f]{32}"));
  EXPECT_NE(line("secret"), line("other"));
}

}  // namespace
}  // namespace gpucmp
