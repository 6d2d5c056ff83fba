#include "client/report/hint.h"

#include "absl/strings/str_cat.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

using testing::HasSubstr;

std::string HintFor(const std::string& slow, const std::string& fast, double slow_ns = 2e5,
                    const char* verdict = "FASTER") {
  const auto result = Parse<v1::Result>(
      absl::StrCat("variants { name: 'slow' median_ns: ", slow_ns, " ", slow,
                   "} variants { name: 'fast' median_ns: 1e5 ", fast,
                   "} comparisons { baseline: 'slow' variant: 'fast' verdict: ", verdict, "}"));
  return Hint(result, result.comparisons(0));
}

TEST(Hint, NamesWhatCanSlowTheSlowerOneDown) {
  EXPECT_THAT(HintFor("flags: ['-DA', '-G']", ""),
              HasSubstr("-G switches optimisation off in slow"));
  EXPECT_THAT(
      HintFor("flags: '-cl-nv-maxrregcount=16' launches { resources { spill_store_bytes: 8 } }",
              ""),
      HasSubstr("slow spills registers"));
  EXPECT_THAT(HintFor("launches { threads: 64000 }", "launches { threads: 1000 }"),
              HasSubstr("slow starts 64,000 threads, and fast 1,000"));
  EXPECT_THAT(HintFor("", "flags: '--use_fast_math'"), HasSubstr("only fast has --use_fast_math"));
  EXPECT_THAT(HintFor("launches { geometry { group: [1, 32] } }", "launches {}"),
              HasSubstr("groups of 1×32, and fast of the driver's choice"));
}

TEST(Hint, IsSilentOnWhatCannotBeTheCause) {
  EXPECT_EQ(HintFor("", "flags: '-G'"), "");
  EXPECT_EQ(HintFor("flags: '-G'", "flags: '-cl-opt-disable'"), "");
  EXPECT_EQ(HintFor("flags: '-use_fast_math'", ""), "");
  EXPECT_EQ(HintFor("flags: '-maxrregcount=128'", ""), "");
  EXPECT_EQ(HintFor("launches { threads: 1024 }", "launches { threads: 1000 }"), "");
  EXPECT_EQ(HintFor("flags: '-G'", "", 1.02e5), "");
  EXPECT_EQ(HintFor("flags: '-G'", "", 2e5, "INCONCLUSIVE"), "");
}

}  // namespace
}  // namespace gpucmp
