#include "server/daemon/planner/fit.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/api.h"
#include "common/plan.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

std::string LaunchMisfit(const v1::LaunchPlan& launch, const v1::ApiSupport& support) {
  const v1::Geometry& geometry = launch.geometry();
  double local = 0;
  for (const v1::Value& value : launch.args()) local += static_cast<double>(value.local_bytes());
  if (const auto most = static_cast<double>(support.max_local_bytes()); local > most) {
    return absl::StrCat("its arguments take ", FormatBytes(local),
                        " of local memory, and this device has ", FormatBytes(most));
  }
  if (geometry.group().empty() && support.api() == v1::CUDA) {
    return "CUDA does not choose a group size; add group = [256] to the launch";
  }
  double threads = 1;
  for (const uint64_t size : geometry.group()) threads *= static_cast<double>(size);
  if (threads > support.max_group_threads()) {
    return absl::StrCat("a group of ", Plural(threads, "thread"), " is more than this device's ",
                        FormatCount(support.max_group_threads()), "; use a smaller group");
  }
  for (int axis = 0; axis < geometry.group_size(); ++axis) {
    if (axis < support.max_group_size() && geometry.group(axis) > support.max_group(axis)) {
      return absl::StrCat("this device's groups are at most [",
                          absl::StrJoin(support.max_group(), ", "),
                          "] along their axes; use a smaller group");
    }
    if (axis < support.max_grid_size() &&
        geometry.threads(axis) / geometry.group(axis) > support.max_grid(axis)) {
      return absl::StrCat("this device's grids are at most [",
                          absl::StrJoin(support.max_grid(), ", "),
                          "] groups along their axes; use larger groups or fewer threads");
    }
  }
  return "";
}

std::string Misfit(const v1::VariantPlan& variant, const v1::Plan& plan, size_t apis) {
  const v1::Device& device = plan.device();
  const v1::ApiSupport& support = SupportFor(device, variant.outcome().api());
  for (const auto* launches : {&variant.setup(), &variant.launches()}) {
    for (const v1::LaunchPlan& launch : *launches) {
      if (const std::string why = LaunchMisfit(launch, support); !why.empty())
        return absl::StrCat(StageOf(variant, launch).group_place(), ": ", why);
    }
  }
  double total = 0;
  for (const v1::BufferPlan& buffer : variant.buffers()) {
    const double bytes = static_cast<double>(buffer.count()) * buffer.element_bytes();
    const double largest = static_cast<double>(support.max_buffer_bytes()) - kBufferOverhead;
    if (bytes > largest) {
      return absl::StrCat(buffer.place(), ": ", Quote(buffer.name()), " takes ", FormatBytes(bytes),
                          ", but in ", ApiName(support.api()),
                          " this device's buffers hold at most ", FormatBytes(largest),
                          "; lower its count");
    }
    total += NeededBytes(buffer) * static_cast<double>(apis);
    if (const auto memory = static_cast<double>(plan.memory_cap_bytes()); total > memory) {
      const bool capped = plan.memory_cap_bytes() < device.memory_bytes();
      return absl::StrCat(
          buffer.place(), ": with ", Quote(buffer.name()), " the buffers take ", FormatBytes(total),
          apis > 1 ? " (a copy for each API)" : "",
          capped ? ", but this daemon (--job-memory) gives a job " : ", but this device has ",
          FormatBytes(memory), "; lower their counts");
    }
  }
  return "";
}

}  // namespace

void RuleOutMisfits(v1::Plan& plan) {
  std::set<v1::Api> apis;
  for (v1::VariantPlan& variant : *plan.mutable_variants()) {
    const v1::ApiSupport& support = SupportFor(plan.device(), variant.outcome().api());
    if (support.state() == v1::ApiSupport::READY) {
      apis.insert(support.api());
      continue;
    }
    const bool never = support.state() == v1::ApiSupport::NOT_APPLICABLE;
    RuleOut(*variant.mutable_outcome(),
            never ? v1::VariantResult::SKIPPED : v1::VariantResult::UNAVAILABLE, support.reason());
  }
  for (v1::VariantPlan& variant : *plan.mutable_variants()) {
    if (!Runnable(variant.outcome())) continue;
    const std::string why = Misfit(variant, plan, apis.size());
    if (!why.empty()) RuleOut(*variant.mutable_outcome(), v1::VariantResult::INVALID, why);
  }
}

}  // namespace gpucmp
