#include "common/stats/verdict.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

constexpr double kSameShare = 0.01;

double Total(const v1::VariantResult& variant, double (v1::LaunchRecord::*threads)() const) {
  double total = 0;
  for (const v1::LaunchRecord& launch : variant.launches())
    total += launch.setup() ? 0 : (launch.*threads)();
  return total;
}

double RequestedThreads(const v1::VariantResult& variant) {
  return Total(variant, &v1::LaunchRecord::requested_threads);
}

}  // namespace

double LaunchedThreads(const v1::VariantResult& variant) {
  return Total(variant, &v1::LaunchRecord::threads);
}

double LaunchCount(const v1::VariantResult& variant) {
  return Total(variant, &v1::LaunchRecord::count);
}

// A few launches are queued before the timer starts, so only many can do that.
bool WaitsForHost(const v1::VariantResult& variant) {
  const double launches = LaunchCount(variant);
  return variant.status() == v1::VariantResult::OK && launches >= 32 &&
         launches * variant.launch_overhead_ns() > 0.8 * variant.median_ns();
}

v1::Comparison::Verdict JudgeTimes(const Estimate& difference, double baseline_ns,
                                   const TimerTraits& traits) {
  const double same = std::max(kSameShare * baseline_ns, traits.resolution_ns);
  if (difference.low >= -same && difference.high <= same) return v1::Comparison::SAME;
  // An interval that merely excludes zero does so by chance in one run of twenty. Asking for half
  // the margin makes that rare, and still lets a narrow interval always fall on one side.
  const double real = std::max(kSameShare / 2 * baseline_ns, traits.resolution_ns);
  if (difference.low > real) return v1::Comparison::SLOWER;
  if (difference.high < -real) return v1::Comparison::FASTER;
  return v1::Comparison::INCONCLUSIVE;
}

std::string Obstacle(const v1::VariantResult& baseline, const v1::VariantResult& variant,
                     v1::Comparison::Outputs outputs) {
  for (const v1::VariantResult* side : {&baseline, &variant}) {
    if (side->status() != v1::VariantResult::OK)
      return absl::StrCat(side->name(), " was not measured");
  }
  if (outputs == v1::Comparison::DIFFERENT) return "their outputs differ";
  for (const v1::VariantResult* side : {&baseline, &variant}) {
    if (!side->findings().empty()) return absl::StrCat(side->name(), " fails its checks");
  }
  // Rounding the same request up to groups of different sizes is not different work.
  if (outputs == v1::Comparison::UNCHECKED &&
      LaunchedThreads(baseline) != LaunchedThreads(variant) &&
      RequestedThreads(baseline) != RequestedThreads(variant)) {
    return absl::StrCat(baseline.name(), " starts ", Plural(LaunchedThreads(baseline), "thread"),
                        " and ", variant.name(), " ", FormatCount(LaunchedThreads(variant)),
                        ", and no output shows that they do the same work");
  }
  return "";
}

Gate JudgeThreshold(const v1::Result& result, const v1::Comparison& comparison, double threshold) {
  if (comparison.verdict() == v1::Comparison::NOT_COMPARABLE ||
      result.conditions().state() == v1::Conditions::DISTURBED) {
    return Gate::kUndecided;
  }
  if (comparison.has_ratio()) {
    if (comparison.ratio_low() > 1 + threshold) return Gate::kSlower;
    return comparison.ratio_high() <= 1 + threshold ? Gate::kPassed : Gate::kUndecided;
  }
  const double allowed =
      threshold * std::max(VariantNamed(result, comparison.baseline()).median_ns(), 0.0);
  const double resolution = result.conditions().resolution_ns();
  if (comparison.difference_low_ns() - resolution > allowed) return Gate::kSlower;
  return comparison.difference_high_ns() + resolution <= allowed ? Gate::kPassed : Gate::kUndecided;
}

bool UnequalWork(const v1::Result& result, const v1::Comparison& comparison) {
  return comparison.verdict() == v1::Comparison::NOT_COMPARABLE &&
         VariantNamed(result, comparison.baseline()).status() == v1::VariantResult::OK &&
         VariantNamed(result, comparison.variant()).status() == v1::VariantResult::OK;
}

const v1::VariantResult& VariantNamed(const v1::Result& result, const std::string& name) {
  const auto found = std::ranges::find(result.variants(), name, &v1::VariantResult::name);
  return found == result.variants().end() ? v1::VariantResult::default_instance() : *found;
}

}  // namespace gpucmp
