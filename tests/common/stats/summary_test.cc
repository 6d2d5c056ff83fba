#include "common/stats/summary.h"

#include "common/stats/disturbance.h"
#include "common/stats/stopping.h"
#include "common/stats/verdict.h"
#include "tests/common/stats/made_up.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

using Comparison = v1::Comparison;
using testing::HasSubstr;

Comparison Compared(v1::Result result) {
  Summarize(result);
  return result.comparisons(0);
}

v1::Block& BlockOf(v1::Result& result, int round) {
  return *result.mutable_variants(1)->mutable_blocks(round);
}

TEST(Estimate, AveragesResistOutliers) {
  EXPECT_EQ(Median({3, 1, 100, 2}), 2.5);
  EXPECT_EQ(InnerMean({1, 2, 100}), 2);
  EXPECT_EQ(InnerMean({1, 3}), 2);
  EXPECT_EQ(EstimateFromRounds({5, 5, 5, 900, 5, 5}).value, 5);
}

TEST(Summary, SubtractsTheFloor) {
  v1::Result result = Steady(1000, 230e3);
  Summarize(result);
  EXPECT_EQ(result.variants(0).median_ns(), 1000);
  EXPECT_EQ(result.variants(0).floor_ns(), kFloorNs);
  EXPECT_THAT(result.variants(1).samples_ns(),
              testing::AllOf(testing::SizeIs(10), testing::Each(230e3)));
  EXPECT_NEAR(result.comparisons(0).ratio(), 230, 1e-9);
  EXPECT_EQ(result.conditions().state(), v1::Conditions::QUIET);
}

TEST(Summary, Verdicts) {
  EXPECT_EQ(Compared(Steady(100e3, 100.9e3)).verdict(), Comparison::SAME);
  EXPECT_EQ(Compared(Steady(100e3, 101.1e3)).verdict(), Comparison::SLOWER);
  EXPECT_EQ(Compared(Steady(100e3, 60e3)).verdict(), Comparison::FASTER);
  const TimerTraits gpu = TraitsOf(TwoVariants().device());
  EXPECT_EQ(JudgeTimes({1000, 100, 1900}, 100e3, gpu), Comparison::INCONCLUSIVE);
}

TEST(Summary, AGapBelowTheTimersResolutionIsNone) {
  const Comparison comparison = Compared(Steady(1000, 1200));
  EXPECT_EQ(comparison.verdict(), Comparison::SAME);
  EXPECT_LT(comparison.ratio_low(), 1);
}

TEST(Summary, TimesTooShortToResolveHaveNoRatio) {
  const Comparison comparison = Compared(Steady(-20, 5000));
  EXPECT_FALSE(comparison.has_ratio());
  EXPECT_EQ(comparison.verdict(), Comparison::SLOWER);
}

TEST(Summary, ACpuShowsOnlyLargeGaps) {
  for (const auto& [b_ns, verdict] : {std::pair{1e6, Comparison::INCONCLUSIVE},
                                      {0.59e6, Comparison::INCONCLUSIVE},
                                      {2e6, Comparison::SLOWER},
                                      {0.5e6, Comparison::FASTER}}) {
    v1::Result result = Steady(1e6, b_ns);
    result.mutable_device()->set_kind(v1::Device::CPU);
    EXPECT_EQ(Compared(result).verdict(), verdict) << b_ns;
  }
}

TEST(Summary, DifferentOutputsOrFindingsAreNotComparable) {
  v1::Result different = Steady(1e5, 2e5);
  different.mutable_comparisons(0)->set_outputs(Comparison::DIFFERENT);
  EXPECT_EQ(Compared(different).verdict(), Comparison::NOT_COMPARABLE);
  EXPECT_FALSE(Compared(different).has_ratio());
  v1::Result overrun = Steady(1e5, 2e5);
  overrun.mutable_variants(1)->add_findings("overrun");
  EXPECT_EQ(Compared(overrun).verdict(), Comparison::NOT_COMPARABLE);
}

TEST(Summary, ThreadCountsMatterOnlyWithoutOutputs) {
  const auto verdict = [](Comparison::Outputs outputs, const char* geometry) {
    v1::Result result = Steady(1e5, 2e5);
    result.mutable_comparisons(0)->set_outputs(outputs);
    *result.mutable_variants(0)->add_launches() =
        Parse<v1::LaunchRecord>("threads: 1000 requested_threads: 1000");
    *result.mutable_variants(1)->add_launches() = Parse<v1::LaunchRecord>(geometry);
    return Compared(result).verdict();
  };
  EXPECT_EQ(verdict(Comparison::UNCHECKED, "threads: 64000 requested_threads: 64000"),
            Comparison::NOT_COMPARABLE);
  EXPECT_EQ(verdict(Comparison::IDENTICAL, "threads: 64000 requested_threads: 64000"),
            Comparison::SLOWER);
  EXPECT_EQ(verdict(Comparison::UNCHECKED, "threads: 1024 requested_threads: 1000"),
            Comparison::SLOWER);
}

TEST(Summary, TheFirstVariantThatRanIsTheBaseline) {
  v1::Result result = TwoVariants();
  result.mutable_variants(0)->set_status(v1::VariantResult::SKIPPED);
  *result.add_variants() = Parse<v1::VariantResult>("name: 'c' status: OK");
  for (int round = 0; round < 4; ++round) AddRound(result, {0, 1e5, 3e5});
  Summarize(result);
  EXPECT_EQ(result.comparisons(0).verdict(), Comparison::NOT_COMPARABLE);
  EXPECT_EQ(result.comparisons(1).baseline(), "b");
  EXPECT_NEAR(result.comparisons(1).ratio(), 3, 1e-9);
}

TEST(Disturbance, DisturbedRoundsDoNotCount) {
  v1::Result result = Steady(1e5, 1e5);
  BlockOf(result, 1).set_canary_ns(30e3);
  BlockOf(result, 2).set_waited_ns(2e6);
  result.mutable_rounds(3)->mutable_telemetry()->set_throttled(true);
  for (const int round : {1, 2, 3}) BlockOf(result, round).set_raw_ns(0, 9e5);
  EXPECT_EQ(Compared(result).verdict(), Comparison::SAME);
  Summarize(result);
  EXPECT_EQ(CleanRounds(result), 7);
  EXPECT_THAT(result.variants(1).samples_ns(), testing::Each(1e5));
  EXPECT_FALSE(StoppingRule().Done(result, 0)) << "they must be measured again";
}

TEST(Disturbance, MostlyDisturbedGivesNoVerdict) {
  v1::Result result = Steady(1e5, 2e5);
  for (int round = 0; round < 6; ++round) BlockOf(result, round).set_waited_ns(2e6);
  Summarize(result);
  EXPECT_EQ(result.conditions().state(), v1::Conditions::DISTURBED);
  EXPECT_EQ(result.comparisons(0).verdict(), Comparison::INCONCLUSIVE);
  EXPECT_THAT(result.comparisons(0).reason(), HasSubstr("other work held the device"));
  EXPECT_EQ(JudgeThreshold(result, result.comparisons(0), 0.05), Gate::kUndecided);
}

TEST(Disturbance, UnreadTelemetryIsNotQuiet) {
  v1::Result result = Steady(1e5, 1e5);
  result.mutable_rounds(4)->clear_telemetry();
  Summarize(result);
  EXPECT_EQ(result.conditions().state(), v1::Conditions::UNKNOWN);
}

TEST(Stopping, StopsWhenSureOrWhenTimeIsUp) {
  v1::Result steady = Steady(1e5, 1e5);
  EXPECT_TRUE(StoppingRule().Done(steady, 0));
  v1::Result noisy = TwoVariants();
  for (int round = 0; round < 10; ++round) AddRound(noisy, {1e5, 1e5 + 3e3 * (round % 5)});
  EXPECT_FALSE(StoppingRule().Done(noisy, 1.9));
  EXPECT_TRUE(StoppingRule().Done(noisy, 2.1));
  EXPECT_FALSE(noisy.conditions().precise());
}

}  // namespace
}  // namespace gpucmp
