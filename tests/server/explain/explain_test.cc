// The reasoning, on what an NVIDIA GPU gave for the pairs of tests/causes.py.
#include "server/explain/explain.h"

#include <google/protobuf/util/json_util.h>

#include <functional>
#include <set>

#include "absl/strings/str_join.h"
#include "common/files.h"
#include "server/daemon/planner/planner.h"
#include "server/explain/bound.h"
#include "tests/matchers.h"

namespace gpucmp {
namespace {

using testing::HasSubstr;

// Its `job` holds the causes that are to be found.
v1::Result Recorded(const std::string& name) {
  v1::Result result;
  const std::string path = GPUCMP_TESTS_FOLDER "/server/explain/recorded/" + name + ".json";
  EXPECT_TRUE(
      google::protobuf::util::JsonStringToMessage(ReadFile(path, 1 << 20).value(), &result).ok());
  return result;
}

// What a rerun holds of the plan's variants, if it has them all and is of the same sort.
std::optional<v1::Result> PartFor(const v1::Plan& plan, const v1::Result& rerun) {
  const bool profile = rerun.variants(0).status() == v1::VariantResult::SKIPPED;
  if (profile == (plan.purpose() == v1::Plan::RERUN)) return std::nullopt;
  v1::Result part;
  *part.mutable_conditions() = rerun.conditions();
  for (const v1::VariantPlan& variant : plan.variants()) {
    const auto found =
        std::ranges::find(rerun.variants(), variant.outcome().name(), &v1::VariantResult::name);
    const auto index = static_cast<int>(found - rerun.variants().begin());
    if (found == rerun.variants().end() || (index == 0) != part.variants().empty())
      return std::nullopt;
    *part.add_variants() = *found;
    if (index > 0) *part.add_comparisons() = rerun.comparisons(index - 1);
  }
  return part;
}

// Explains the recorded result anew.
v1::Comparison Replay(const v1::Result& recorded) {
  v1::Result result = recorded;
  result.clear_reruns();
  result.mutable_comparisons(0)->clear_causes();
  result.mutable_comparisons(0)->clear_experiments();
  for (v1::VariantResult& variant : *result.mutable_variants()) {
    variant.mutable_evidence()->clear_crossover();
    variant.mutable_evidence()->set_ptx("not recorded");
  }
  const auto run = [&](v1::Plan& plan, const std::string&) -> absl::StatusOr<v1::Result> {
    for (const v1::Result& rerun : recorded.reruns()) {
      if (std::optional<v1::Result> part = PartFor(plan, rerun)) return *std::move(part);
    }
    return absl::UnavailableError("not recorded");
  };
  const v1::Plan plan =
      PlanJob(result.definition(), {}, result.settings(), result.device()).value();
  EXPECT_EQ(ErrorOf(Explain(plan, run, result)), "OK");
  return result.comparisons(0);
}

std::string Named(const v1::Comparison& comparison) {
  return absl::StrJoin(comparison.causes(), " ", [](std::string* out, const v1::Cause& cause) {
    out->append(v1::Cause::Kind_Name(cause.kind()) + (cause.confirmed() ? "" : "?"));
  });
}

// Replays `name` with every rerun of the variant `variant` changed.
v1::Comparison ReplayWith(const std::string& name, const std::string& variant,
                          const std::function<void(v1::Result&, int)>& change) {
  v1::Result recorded = Recorded(name);
  int changed = 0;
  for (v1::Result& rerun : *recorded.mutable_reruns()) {
    for (int index = 0; index < rerun.variants_size(); ++index) {
      if (rerun.variants(index).name() != variant ||
          rerun.variants(index).status() != v1::VariantResult::OK)
        continue;
      change(rerun, index);
      ++changed;
    }
  }
  EXPECT_GT(changed, 0);
  return Replay(recorded);
}

void SpoilOutputs(v1::Result& rerun, int index) {
  rerun.mutable_comparisons(index - 1)->set_outputs(v1::Comparison::DIFFERENT);
  rerun.mutable_variants(index)->mutable_outputs(0)->set_digest("other");
}

TEST(Explain, FindsEveryRecordedCause) {
  std::set<v1::Cause::Kind> kinds;
  for (const std::filesystem::path& file :
       Glob(GPUCMP_TESTS_FOLDER "/server/explain/recorded/*.json")) {
    const v1::Result recorded = Recorded(file.stem());
    const v1::Comparison comparison = Replay(recorded);
    EXPECT_EQ(Named(comparison), recorded.job()) << file;
    for (const v1::Cause& cause : comparison.causes()) kinds.insert(cause.kind());
  }
  EXPECT_EQ(kinds.size(), v1::Cause::Kind_MAX);
}

TEST(Explain, SharesOfTwoCausesAddUp) {
  const v1::Comparison comparison = Replay(Recorded("two"));
  ASSERT_EQ(comparison.causes_size(), 2);
  EXPECT_GT(comparison.causes(0).share(), comparison.causes(1).share());
  EXPECT_NEAR(comparison.causes(0).share() + comparison.causes(1).share(), 1, 0.02);
  EXPECT_EQ(comparison.causes(0).fix(), "write an f after each constant at k.cu:6");
}

TEST(Explain, ADifferenceThatDoesNotMoveTheTimeIsNoCause) {
  const auto no_gain = [](v1::Result& rerun, int index) {
    rerun.mutable_variants(index)->set_median_ns(rerun.variants(0).median_ns());
  };
  EXPECT_THAT(Named(ReplayWith("groups", "opencl+group", no_gain)),
              testing::Not(HasSubstr("GEOMETRY")));
}

TEST(Explain, AnotherGroupIsAdvisedWithItsGrid) {
  EXPECT_EQ(Replay(Recorded("groups")).causes(0).fix(),
            "launch opencl with group = [256] (the same threads, so grid = [65536])");
}

TEST(Explain, AChangeToOtherWorkConfirmsNothing) {
  const v1::Comparison comparison = ReplayWith("groups", "opencl+group", SpoilOutputs);
  EXPECT_EQ(Named(comparison), "GEOMETRY?");
  EXPECT_THAT(comparison.experiments(0).note(), HasSubstr("changes the outputs"));
}

TEST(Explain, LessPrecisionMayChangeTheOutputsAndSaysSo) {
  const v1::Comparison comparison = ReplayWith("rounding", "cuda+approximate", SpoilOutputs);
  EXPECT_EQ(Named(comparison), "MATH_PRECISION");
  EXPECT_THAT(comparison.causes(0).evidence(), HasSubstr("changes the outputs"));
}

TEST(Explain, ADisturbedRerunConfirmsNothing) {
  const auto disturb = [](v1::Result& rerun, int) {
    rerun.mutable_conditions()->set_state(v1::Conditions::DISTURBED);
  };
  EXPECT_EQ(Named(ReplayWith("rounding", "cuda+approximate", disturb)), "MATH_PRECISION?");
}

TEST(Explain, ACrossedKernelWithOtherOutputsGivesNoCounters) {
  EXPECT_EQ(Named(ReplayWith("work", "opencl under CUDA", SpoilOutputs)), "UNEXPLAINED?");
}

// 500 launches, whose times scatter with the host's.
TEST(Explain, ARemainderNeedsACauseOnlyBeyondItsInterval) {
  const auto named_with = [](double factor) {
    return Named(ReplayWith("launches", "opencl under CUDA", [&](v1::Result& rerun, int index) {
      v1::Comparison& comparison = *rerun.mutable_comparisons(index - 1);
      comparison.set_ratio(factor * comparison.ratio());
      comparison.set_ratio_low(factor * comparison.ratio_low());
      comparison.set_ratio_high(factor * comparison.ratio_high());
    }));
  };
  EXPECT_EQ(named_with(1.06), "RUNTIME");
  EXPECT_EQ(named_with(1.15), "RUNTIME UNEXPLAINED?");
}

TEST(Explain, OneDirectionDoesNotBlameTheRuntimeForAKernelWithSharedMemory) {
  v1::Result recorded = Recorded("launches");
  for (v1::VariantResult& variant : *recorded.mutable_variants())
    variant.clear_launch_overhead_ns();
  const auto named_with = [&](uint32_t accesses) {
    for (v1::VariantResult& variant : *recorded.mutable_variants())
      variant.mutable_evidence()->mutable_kernels(0)->mutable_ptx()->set_shared_accesses(accesses);
    return Named(Replay(recorded));
  };
  EXPECT_EQ(named_with(8), "RUNTIME");
  SpoilOutputs(*recorded.mutable_reruns(0), 1);
  EXPECT_EQ(named_with(0), "RUNTIME");
  EXPECT_EQ(named_with(8), "UNEXPLAINED?");
}

// Replays a pair with equal counters, after a change to the slow one's.
v1::Comparison ReplayCounting(v1::Result recorded,
                              const std::function<void(v1::Counters&)>& change) {
  const std::string slow =
      std::ranges::max(recorded.variants(), {}, &v1::VariantResult::median_ns).name();
  for (v1::Result& rerun : *recorded.mutable_reruns()) {
    for (v1::VariantResult& variant : *rerun.mutable_variants()) {
      if (variant.evidence().has_counters() && variant.name().starts_with(slow))
        change(*variant.mutable_evidence()->mutable_counters());
    }
  }
  return Replay(recorded);
}

TEST(Explain, MoreWorkForTheBusiestUnitIsACauseThoughTheTotalIsTheSame) {
  const v1::Result recorded = Recorded("unknown");
  const double ns =
      std::ranges::max(recorded.variants(), {}, &v1::VariantResult::median_ns).median_ns();
  const auto busy = [&](double part) {
    // Its one group has one multiprocessor.
    const double busy_ns = part * ns / recorded.device().compute_units();
    return [=](v1::Counters& counters) { counters.set_integer_ns(busy_ns); };
  };
  const v1::Comparison comparison = ReplayCounting(recorded, busy(0.95));
  EXPECT_EQ(Named(comparison), "INSTRUCTION_COUNT?");
  EXPECT_THAT(comparison.causes(0).summary(), HasSubstr("more integer"));
  EXPECT_THAT(comparison.causes(0).evidence(), HasSubstr("integer units"));
  EXPECT_EQ(Named(ReplayCounting(recorded, busy(0.05))), "UNEXPLAINED?");
}

TEST(Explain, OtherGroupsComeFirstOnlyIfTheyCanAccountForTheGap) {
  const auto named_with = [](uint64_t group) {
    v1::Result recorded = Recorded("work");
    std::ranges::max_element(*recorded.mutable_variants(), {}, &v1::VariantResult::median_ns)
        ->mutable_launches(0)
        ->mutable_geometry()
        ->set_group(0, group);
    return Named(Replay(recorded));
  };
  EXPECT_EQ(named_with(128), "INSTRUCTION_COUNT?");
  EXPECT_EQ(named_with(8), "GEOMETRY?");
}

TEST(Explain, AFewGroupsAreBoundByTheUnitsThatTheyUse) {
  v1::Device device;
  device.set_compute_units(100);
  v1::VariantResult variant;
  variant.set_median_ns(1e6);
  variant.mutable_evidence()->mutable_counters()->set_instructions(1e9);
  variant.mutable_evidence()->mutable_counters()->set_double_ns(9e4);
  v1::LaunchRecord& launch = *variant.add_launches();
  launch.set_count(1);
  launch.mutable_geometry()->add_group(256);
  launch.mutable_geometry()->add_threads(uint64_t{10} * 256);
  EXPECT_EQ(BoundOf(variant, device), v1::Evidence::ARITHMETIC);
  launch.mutable_geometry()->set_threads(0, uint64_t{100} * 256);
  EXPECT_EQ(BoundOf(variant, device), v1::Evidence::LATENCY);
}

TEST(Explain, WorksFromTheCodeAloneWhereNothingCanBeRerun) {
  for (const auto& [name, causes] : {std::pair{"literals", "DOUBLE_PRECISION?"},
                                     {"stack", "LOCAL_MEMORY?"},
                                     {"unaligned", "ACCESS_WIDTH?"}}) {
    v1::Result recorded = Recorded(name);
    recorded.clear_reruns();
    EXPECT_EQ(Named(Replay(recorded)), causes);
  }
}

}  // namespace
}  // namespace gpucmp
