#include "server/worker/shares.h"

#include <algorithm>

#include "common/plan.h"
#include "common/stats/estimate.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

// Of a stage that a loop repeats more often, this many evenly spaced launches are timed.
constexpr int kTimedLaunches = 32;

// Runs the pipeline once, and returns the time of each stage over all its launches.
absl::StatusOr<std::vector<double>> TimeStages(const Variant& variant, const Binding& binding,
                                               v1::Settings::Cache cache) {
  const auto& records = variant.result->launches();
  const std::span<const Launch> run = binding.pipeline.run;
  std::vector<double> total(records.size());
  std::vector<int> seen(records.size());
  std::vector<int> timed(records.size());
  size_t done = 0;
  for (size_t index = 0; index < run.size(); ++index) {
    const auto stage = static_cast<int>(variant.plan->launches(static_cast<int>(index)).stage());
    const int stride = (static_cast<int>(records[stage].count()) - 1) / kTimedLaunches + 1;
    if (seen[stage]++ % stride != stride / 2) continue;
    RETURN_IF_ERROR(variant.runtime->Run(run.subspan(done, index - done)));
    done = index + 1;
    // All but the first find the cache as their forerunners left it.
    ASSIGN_OR_RETURN(
        const double ns,
        variant.runtime->Time(run.subspan(index, 1), index == 0 ? cache : v1::Settings::WARM));
    total[stage] += ns - variant.result->floor_ns();
    ++timed[stage];
  }
  for (int stage = 0; stage < records.size(); ++stage)
    total[stage] = std::max(total[stage], 0.0) * records[stage].count() / std::max(timed[stage], 1);
  return total;
}

}  // namespace

absl::Status MeasureShares(const Variant& variant, v1::Settings::Cache cache,
                           const Announce& announce) {
  auto& records = *variant.result->mutable_launches();
  if (std::ranges::count(records, false, &v1::LaunchRecord::setup) < 2) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Binding binding, Bind(variant));
  std::vector<std::vector<double>> passes(records.size());
  for (int pass = 0; pass < (variant.run_ns < 2e6 ? 5 : 1); ++pass) {
    announce(v1::Activity::SAMPLING, variant.index, LaunchesInRun(*variant.plan));
    RETURN_IF_ERROR(Ready(variant, binding, binding.fill));
    ASSIGN_OR_RETURN(const std::vector<double> times, TimeStages(variant, binding, cache));
    for (size_t stage = 0; stage < times.size(); ++stage) passes[stage].push_back(times[stage]);
  }
  double all = 0;
  for (const std::vector<double>& times : passes) all += Median(times);
  for (int stage = 0; stage < records.size() && all > 0; ++stage) {
    if (!records[stage].setup()) records[stage].set_share(Median(passes[stage]) / all);
  }
  return absl::OkStatus();
}

}  // namespace gpucmp
