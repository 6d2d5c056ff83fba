#include <google/protobuf/util/json_util.h>

#include <fstream>

#include "client/report/answer.h"
#include "client/report/exit_status.h"
#include "client/report/run_file.h"
#include "client/report/summary.h"
#include "client/report/table.h"
#include "common/stats/summary.h"
#include "server/daemon/unknown_fields.h"
#include "tests/common/stats/made_up.h"
#include "tests/matchers.h"
#include "tests/temporary_folder.h"

namespace gpucmp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using VariantResult = v1::VariantResult;

v1::Result Summarized(v1::Result result) {
  Summarize(result);
  return result;
}

v1::Result WithSecond(VariantResult::Status status) {
  v1::Result result = TwoVariants();
  result.mutable_variants(1)->set_status(status);
  result.mutable_variants(1)->set_message("because");
  for (int round = 0; round < 4; ++round) AddRound(result, {1e5, 0});
  return result;
}

v1::Run RunOf(const std::vector<v1::Result>& results) {
  v1::Run run;
  for (const v1::Result& result : results) *run.add_results() = Summarized(result);
  return run;
}

TEST(Answer, SaysItInWords) {
  EXPECT_THAT(Answers(Summarized(Steady(230e3, 138e3))),
              ElementsAre("b is 1.67x faster than a (1.66–1.67). Outputs are identical."));
  EXPECT_THAT(Answers(Summarized(Steady(250e3, 255e3))),
              ElementsAre(HasSubstr("b is 2.0% slower than a (1.9–2.1%)")));
  EXPECT_THAT(Answers(Summarized(Steady(1000, 1100))),
              ElementsAre(HasSubstr("to within the 250 ns that the timers resolve")));
  EXPECT_THAT(Answers(Summarized(Steady(0, 3000))),
              ElementsAre(HasSubstr("b is 3.00 µs slower than a")));
  EXPECT_THAT(Notes(Summarized(WithSecond(VariantResult::SKIPPED)), std::nullopt),
              ElementsAre("b was skipped: because"));
}

TEST(Summary, GivesRatesAndTheShareOfThePeak) {
  v1::Result result = Steady(1e5, 1e5);
  result.mutable_device()->set_peak_bytes_per_s(4e12);
  result.mutable_variants(0)->set_work_bytes(3e8);
  EXPECT_THAT(RenderSummary(Summarized(result), std::nullopt),
              testing::ContainsRegex("a +100.0 µs .* 3,000 +75%"));
}

TEST(Table, AlignsAndDropsEmptyColumns) {
  EXPECT_EQ(RenderTable({{"", "none", "t"}, {"a", "", "1 µs"}, {"bcd", "", "10 ms"}}, 1),
            "           t\n  a     1 µs\n  bcd  10 ms\n");
}

TEST(ExitStatus, FollowsTheVariants) {
  EXPECT_EQ(ExitFor(RunOf({Steady(1e5, 9e5)}), std::nullopt), Exit::kOk);
  EXPECT_EQ(ExitFor(RunOf({}), std::nullopt), Exit::kIncomplete);
  for (const auto& [status, exit] : {std::pair{VariantResult::SKIPPED, Exit::kOk},
                                     {VariantResult::BUILD_FAILED, Exit::kBadInput},
                                     {VariantResult::INVALID, Exit::kBadInput},
                                     {VariantResult::FAULTED, Exit::kIncomplete},
                                     {VariantResult::TIMED_OUT, Exit::kIncomplete},
                                     {VariantResult::UNAVAILABLE, Exit::kIncomplete}}) {
    EXPECT_EQ(ExitFor(RunOf({WithSecond(status)}), std::nullopt), exit) << status;
  }
}

TEST(ExitStatus, TheLowestWins) {
  v1::Result wrong = Steady(1e5, 1e5);
  wrong.mutable_comparisons(0)->set_outputs(v1::Comparison::DIFFERENT);
  const v1::Result faulted = WithSecond(VariantResult::FAULTED);
  const v1::Result invalid = WithSecond(VariantResult::INVALID);
  EXPECT_EQ(ExitFor(RunOf({faulted, invalid}), std::nullopt), Exit::kBadInput);
  EXPECT_EQ(ExitFor(RunOf({faulted, wrong, invalid}), std::nullopt), Exit::kFinding);
}

TEST(ExitStatus, AThresholdPassesOnlyWhatIsShown) {
  EXPECT_EQ(ExitFor(RunOf({Steady(1e5, 1.02e5)}), 0.03), Exit::kOk);
  EXPECT_EQ(ExitFor(RunOf({Steady(1e5, 1.04e5)}), 0.03), Exit::kFinding);
  EXPECT_EQ(ExitFor(RunOf({Steady(1e5, 1.03e5)}), 0.03), Exit::kIncomplete);
  EXPECT_EQ(ExitFor(RunOf({Steady(0, 5000)}), 0.03), Exit::kFinding);
  EXPECT_EQ(ExitFor(RunOf({Steady(0, 0)}), 0.03), Exit::kIncomplete);
  EXPECT_EQ(ExitFor(RunOf({WithSecond(VariantResult::SKIPPED)}), 0.03), Exit::kIncomplete);
}

}  // namespace
}  // namespace gpucmp
