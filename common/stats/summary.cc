#include "common/stats/summary.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/stats/disturbance.h"
#include "common/stats/estimate.h"
#include "common/stats/timer.h"
#include "common/stats/verdict.h"

namespace gpucmp {
namespace {

// `times` is the number of times whose errors add up in the estimate. However short one is, it is
// known well enough at a fifth of what the timers resolve.
bool Precise(const Estimate& estimate, double time_ns, int times, const TimerTraits& traits) {
  return estimate.error() <=
         std::max(traits.precision * time_ns, std::sqrt(times) * traits.resolution_ns / 5);
}

// Each round subtracts its own floor, so the floor's noise is part of the spread between rounds.
std::vector<double> RoundTimes(const std::vector<const v1::Block*>& blocks) {
  std::vector<double> times;
  times.reserve(blocks.size());
  for (const v1::Block* block : blocks) {
    times.push_back(InnerMean(block->raw_ns()) - InnerMean(block->floor_ns()));
  }
  return times;
}

void SetSamples(const std::vector<const v1::Block*>& blocks, v1::VariantResult& variant) {
  std::vector<double> floors;
  for (const v1::Block* block : blocks) {
    floors.insert(floors.end(), block->floor_ns().begin(), block->floor_ns().end());
  }
  variant.set_floor_ns(std::round(InnerMean(floors)));
  variant.clear_samples_ns();
  for (const v1::Block* block : blocks) {
    for (const double raw : block->raw_ns()) variant.add_samples_ns(raw - variant.floor_ns());
  }
  variant.set_median_ns(Median(variant.samples_ns()));
}

template <typename Combine>
Estimate EstimatePaired(const std::vector<double>& baseline, const std::vector<double>& variant,
                        Combine combine) {
  std::vector<double> pairs(baseline.size());
  std::ranges::transform(variant, baseline, pairs.begin(), combine);
  return EstimateFromRounds(pairs);
}

// Sets the comparison's figures and returns whether they are precise.
bool SetIntervals(const std::vector<double>& baseline, const std::vector<double>& variant,
                  const TimerTraits& traits, v1::Comparison& comparison) {
  const double baseline_ns = Median(baseline);
  const double variant_ns = Median(variant);
  const Estimate difference = EstimatePaired(baseline, variant, std::minus());
  const double size = std::max(variant_ns, 0.0);
  comparison.set_difference_ns(difference.value);
  comparison.set_difference_low_ns(difference.low - size * (1 - 1 / traits.process_factor));
  comparison.set_difference_high_ns(difference.high + size * (traits.process_factor - 1));
  if (std::min(baseline_ns, variant_ns) > traits.resolution_ns) {
    const Estimate logarithm = EstimatePaired(baseline, variant, [](double a, double b) {
      return std::log(std::max(a, 1.0) / std::max(b, 1.0));
    });
    // What the timers cannot resolve does not shrink with more rounds.
    const double allowance =
        traits.process_factor * (1 + traits.resolution_ns / std::min(baseline_ns, variant_ns));
    comparison.set_ratio(std::exp(logarithm.value));
    comparison.set_ratio_low(std::exp(logarithm.low) / allowance);
    comparison.set_ratio_high(std::exp(logarithm.high) * allowance);
  }
  return Precise(difference, std::max(baseline_ns, variant_ns), 2, traits);
}

void SetVerdict(const v1::Result& result, const v1::VariantResult& baseline,
                const v1::VariantResult& variant, v1::Comparison& comparison) {
  if (result.conditions().state() == v1::Conditions::DISTURBED) {
    comparison.set_verdict(v1::Comparison::INCONCLUSIVE);
    comparison.set_reason(result.conditions().detail());
    return;
  }
  const TimerTraits traits = TraitsOf(result.device());
  const Estimate difference = {comparison.difference_ns(), comparison.difference_low_ns(),
                               comparison.difference_high_ns()};
  comparison.set_verdict(JudgeTimes(difference, baseline.median_ns(), traits));
  if (comparison.verdict() != v1::Comparison::INCONCLUSIVE) return;
  comparison.set_reason(traits.process_factor > 1
                            ? absl::StrCat("on a CPU a ratio can change ", traits.process_factor,
                                           "x from one process to the next")
                            : absl::StrCat("the interval leaves room both for a gap and for none; ",
                                           variant.name(), " and ", baseline.name(),
                                           " need more time (--max-time)"));
}

// The comparison of variant `index`, with all but its word on outputs cleared.
v1::Comparison& ResetComparison(v1::Result& result, int index, int baseline) {
  while (result.comparisons_size() < index) result.add_comparisons();
  v1::Comparison& comparison = *result.mutable_comparisons(index - 1);
  v1::Comparison fresh;
  fresh.set_baseline(result.variants(baseline).name());
  fresh.set_variant(result.variants(index).name());
  fresh.set_outputs(comparison.outputs() == v1::Comparison::OUTPUTS_UNSPECIFIED
                        ? v1::Comparison::UNCHECKED
                        : comparison.outputs());
  fresh.set_outputs_detail(comparison.outputs_detail());
  return comparison = std::move(fresh);
}

}  // namespace

std::vector<const v1::Block*> CountedBlocks(const v1::Result& result,
                                            const v1::VariantResult& variant) {
  const bool all = result.conditions().state() == v1::Conditions::DISTURBED;
  std::vector<const v1::Block*> blocks;
  for (int round = 0; round < variant.blocks_size(); ++round) {
    if (all || result.rounds(round).disturbance().empty()) blocks.push_back(&variant.blocks(round));
  }
  return blocks;
}

void Summarize(v1::Result& result) {
  MarkDisturbances(result);
  const TimerTraits traits = TraitsOf(result.device());
  bool precise = !result.rounds().empty();
  int baseline = 0;
  std::vector<double> baseline_times;  // Empty until a variant is OK.
  for (int index = 0; index < result.variants_size(); ++index) {
    v1::VariantResult& variant = *result.mutable_variants(index);
    std::vector<double> times;
    if (variant.status() == v1::VariantResult::OK) {
      const std::vector<const v1::Block*> blocks = CountedBlocks(result, variant);
      SetSamples(blocks, variant);
      times = RoundTimes(blocks);
      const Estimate own = EstimateFromRounds(times);
      variant.set_error_ns(own.error());
      precise &= Precise(own, own.value, 1, traits);
    }
    if (index > 0) {
      v1::Comparison& comparison = ResetComparison(result, index, baseline);
      comparison.set_reason(Obstacle(result.variants(baseline), variant, comparison.outputs()));
      if (comparison.reason().empty()) {
        precise &= SetIntervals(baseline_times, times, traits, comparison);
        SetVerdict(result, result.variants(baseline), variant, comparison);
      } else {
        comparison.set_verdict(v1::Comparison::NOT_COMPARABLE);
      }
    }
    if (baseline_times.empty() && !times.empty()) {
      baseline = index;
      baseline_times = std::move(times);
    }
  }
  result.mutable_conditions()->set_precise(precise);
  result.mutable_conditions()->set_resolution_ns(traits.resolution_ns);
}

}  // namespace gpucmp
