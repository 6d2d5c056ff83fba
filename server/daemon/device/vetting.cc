#include "server/daemon/device/vetting.h"

#include <algorithm>
#include <cmath>

#include "common/plan.h"
#include "common/stats/starts.h"
#include "common/stats/stopping.h"
#include "common/stats/summary.h"

namespace gpucmp {
namespace {

bool IsTime(double ns) { return std::abs(ns) < 1e18; }

bool AreSamples(const google::protobuf::RepeatedField<double>& samples) {
  return !samples.empty() && samples.size() <= kMostSamplesInBlock &&
         std::ranges::all_of(samples, IsTime);
}

bool IsSound(const v1::Block& block) {
  return AreSamples(block.raw_ns()) && AreSamples(block.floor_ns()) && IsTime(block.canary_ns()) &&
         IsTime(block.waited_ns());
}

bool Fits(const v1::VariantResult& variant, const v1::VariantResult& planned, int rounds,
          bool explains) {
  if (variant.name() != planned.name() || variant.api() != planned.api() || Runnable(variant) ||
      !v1::VariantResult::Status_IsValid(variant.status()) ||
      (!Runnable(planned) && variant.status() != planned.status())) {
    return false;
  }
  if (!std::ranges::all_of(variant.starts(), IsTime, TotalNs)) return false;
  if (variant.status() != v1::VariantResult::OK) return variant.blocks().empty();
  // The reasoning finds a launch's record and its evidence by the same index.
  if (variant.launches_size() != planned.launches_size() ||
      (explains && variant.evidence().kernels_size() != planned.launches_size()))
    return false;
  return rounds >= kFewestRounds && variant.blocks_size() == rounds &&
         std::ranges::all_of(variant.blocks(), IsSound);
}

bool Fits(const v1::Result& claimed, const v1::Plan& plan) {
  return claimed.rounds_size() <= kMostRounds &&
         claimed.comparisons_size() == plan.variants_size() - 1 &&
         std::ranges::all_of(claimed.comparisons(), v1::Comparison::Outputs_IsValid,
                             &v1::Comparison::outputs) &&
         std::ranges::equal(claimed.variants(), plan.variants(),
                            [&](const v1::VariantResult& variant, const v1::VariantPlan& planned) {
                              return Fits(variant, planned.outcome(), claimed.rounds_size(),
                                          plan.settings().explain());
                            });
}

}  // namespace

absl::StatusOr<v1::Result> Vet(const v1::Plan& plan, v1::Result claimed) {
  if (!Fits(claimed, plan)) return absl::DataLossError("sent a result that does not fit the job");
  v1::Result result = StartResult(plan);
  result.mutable_variants()->Swap(claimed.mutable_variants());
  result.mutable_comparisons()->Swap(claimed.mutable_comparisons());
  result.mutable_rounds()->Swap(claimed.mutable_rounds());
  result.mutable_elapsed()->Swap(claimed.mutable_elapsed());
  result.mutable_state()->Swap(claimed.mutable_state());
  result.mutable_conditions()->set_in_turn(claimed.conditions().in_turn());
  result.DiscardUnknownFields();
  for (v1::VariantResult& variant : *result.mutable_variants()) {
    if (!plan.has_cached_start()) variant.clear_starts();
  }
  Summarize(result);
  SetBreakEven(result);
  return result;
}

}  // namespace gpucmp
