#include "common/stats/starts.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "common/stats/summary.h"
#include "common/stats/verdict.h"

namespace gpucmp {
namespace {

std::vector<v1::Start> Sorted(const v1::VariantResult& variant, bool cached) {
  std::vector<v1::Start> starts;
  std::ranges::copy_if(variant.starts(), std::back_inserter(starts),
                       [&](const v1::Start& start) { return start.cached() == cached; });
  std::ranges::sort(starts, {}, TotalNs);
  return starts;
}

}  // namespace

double TotalNs(const v1::Start& start) {
  return start.driver_ns() + start.context_ns() + start.build_ns() + start.upload_ns() +
         start.first_launch_ns() + start.download_ns();
}

std::optional<v1::Start> TypicalStart(const v1::VariantResult& variant, bool cached) {
  const std::vector<v1::Start> starts = Sorted(variant, cached);
  return starts.empty() ? std::nullopt : std::optional(starts[starts.size() / 2]);
}

void SampleStarts(v1::Result& result) {
  result.clear_rounds();
  for (int round = 0; round < kStartsOfProbe; ++round) result.add_rounds();
  for (v1::VariantResult& variant : *result.mutable_variants()) {
    variant.clear_blocks();
    for (const v1::Start& start : variant.starts()) {
      if (start.cached()) continue;
      v1::Block& block = *variant.add_blocks();
      block.add_raw_ns(TotalNs(start));
      block.add_floor_ns(0);
    }
    if (variant.status() != v1::VariantResult::OK || !variant.blocks().empty()) continue;
    variant.set_status(v1::VariantResult::UNAVAILABLE);
    variant.set_message("its start could not be timed");
    variant.clear_samples_ns();
    variant.clear_median_ns();
  }
  Summarize(result);
}

void SetBreakEven(v1::Result& result) {
  for (v1::Comparison& comparison : *result.mutable_comparisons()) {
    comparison.clear_break_even();
    const bool faster = comparison.verdict() == v1::Comparison::FASTER;
    if (!faster && comparison.verdict() != v1::Comparison::SLOWER) continue;
    const v1::VariantResult& winner =
        VariantNamed(result, faster ? comparison.variant() : comparison.baseline());
    const v1::VariantResult& loser =
        VariantNamed(result, faster ? comparison.baseline() : comparison.variant());
    for (const bool cached : {false, true}) {
      const std::vector<v1::Start> wins = Sorted(winner, cached);
      const std::vector<v1::Start> loses = Sorted(loser, cached);
      if (wins.empty() || loses.empty()) continue;
      v1::BreakEven& even = *comparison.add_break_even();
      even.set_cached(cached);
      if (TotalNs(wins.front()) <= TotalNs(loses.back())) continue;
      even.set_delay_ns(TotalNs(wins[wins.size() / 2]) - TotalNs(loses[loses.size() / 2]));
      // A start includes the first run.
      even.set_runs(1 + std::ceil(even.delay_ns() / std::abs(comparison.difference_ns())));
    }
  }
}

}  // namespace gpucmp
