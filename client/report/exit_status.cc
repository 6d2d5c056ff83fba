#include "client/report/exit_status.h"

#include <algorithm>

#include "common/stats/starts.h"
#include "common/stats/verdict.h"

namespace gpucmp {
namespace {

using VariantResult = v1::VariantResult;

Exit ExitFor(const VariantResult& variant) {
  if (!variant.findings().empty()) return Exit::kFinding;
  switch (variant.status()) {
    case VariantResult::OK:
    case VariantResult::SKIPPED:
      return Exit::kOk;
    case VariantResult::BUILD_FAILED:
    case VariantResult::INVALID:
      return Exit::kBadInput;
    default:
      return Exit::kIncomplete;
  }
}

}  // namespace

Exit Combine(Exit a, Exit b) { return a == Exit::kOk ? b : b == Exit::kOk ? a : std::min(a, b); }

Exit ExitFor(const absl::Status& status) {
  if (status.ok()) return Exit::kOk;
  return absl::IsInvalidArgument(status) ? Exit::kBadInput : Exit::kIncomplete;
}

Exit ExitFor(const v1::Failure& failure) {
  return failure.kind() == v1::Failure::BAD_INPUT ? Exit::kBadInput : Exit::kIncomplete;
}

Exit ExitFor(const v1::Result& result, const VariantResult& variant,
             std::optional<double> threshold) {
  const bool measured =
      std::ranges::contains(result.variants(), VariantResult::OK, &VariantResult::status);
  // A CPU is always shared, so there a disturbance only costs the verdict.
  const bool busy = result.conditions().state() == v1::Conditions::DISTURBED &&
                    result.device().kind() == v1::Device::GPU && !result.settings().anyway();
  const bool no_starts =
      result.settings().fresh_processes() && GetsStarts(variant) && variant.starts().empty();
  Exit exit = ExitFor(variant);
  if (!measured || no_starts || (busy && variant.status() == VariantResult::OK) ||
      (threshold && result.comparisons().empty()))
    exit = Combine(exit, Exit::kIncomplete);
  for (const v1::Comparison& comparison : result.comparisons()) {
    if (comparison.variant() != variant.name()) continue;
    const Gate gate = threshold ? JudgeThreshold(result, comparison, *threshold) : Gate::kPassed;
    if (gate == Gate::kSlower || UnequalWork(result, comparison)) return Exit::kFinding;
    if (gate == Gate::kUndecided) exit = Combine(exit, Exit::kIncomplete);
  }
  return exit;
}

Exit ExitFor(const v1::Run& run, std::optional<double> threshold) {
  Exit exit = run.results().empty() ? Exit::kIncomplete : Exit::kOk;
  for (const v1::Result& result : run.results()) {
    if (result.variants().empty()) exit = Combine(exit, Exit::kIncomplete);
    for (const VariantResult& variant : result.variants())
      exit = Combine(exit, ExitFor(result, variant, threshold));
  }
  for (const v1::Failure& failure : run.failures()) exit = Combine(exit, ExitFor(failure));
  return exit;
}

}  // namespace gpucmp
