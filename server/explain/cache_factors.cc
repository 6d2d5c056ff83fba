// Differences in which cache serves a kernel, where its instructions are alike.
#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/explain/device_code.h"
#include "server/explain/factor.h"

namespace gpucmp {
namespace {

std::set<std::string> BuffersOf(const v1::VariantPlan& plan, const v1::LaunchPlan& launch) {
  std::set<std::string> names;
  for (const v1::ArgumentPlan& arg : plan.stages(static_cast<int>(launch.stage())).args()) {
    if (arg.value().has_buffer()) names.insert(arg.name());
  }
  return names;
}

// Kernels have other names in each variant, so a launch is known by its buffers.
void AddOrder(const Pair& pair, std::vector<Factor>& factors) {
  const v1::VariantPlan& ours = pair.slow.plan;
  const v1::VariantPlan& theirs = pair.fast.plan;
  if (ours.launches_size() != theirs.launches_size() || ours.launches_size() > ours.stages_size())
    return;
  v1::VariantPlan plan = ours;
  auto& launches = *plan.mutable_launches();
  std::vector<std::string> kernels;
  bool moved = false;
  for (auto next = launches.begin(); const v1::LaunchPlan& model : theirs.launches()) {
    const auto twin = std::find_if(next, launches.end(), [&](const v1::LaunchPlan& launch) {
      return BuffersOf(ours, launch) == BuffersOf(theirs, model);
    });
    if (twin == launches.end()) return;
    moved |= twin != next;
    std::rotate(next, twin, twin + 1);
    kernels.push_back(ours.stages(static_cast<int>((next++)->stage())).kernel());
  }
  if (!moved) return;
  factors.push_back(
      {.kind = v1::Cause::ACCESS_PATTERN,
       .tag = "order",
       .summary = absl::StrCat(pair.slow.name, " runs its kernels in another order than ",
                               pair.fast.name, ", so they find other data in the cache."),
       .fix = absl::StrCat("launch the kernels of ", pair.slow.name, " in the order ",
                           absl::StrJoin(kernels, ", ")),
       .slow = std::move(plan),
       .needs_outputs = true});
}

// CUDA's constant cache serves a warp one address at a time, and costs nothing where all its
// threads read the same. NVIDIA's OpenCL reads a __constant pointer through the caches of global
// memory.
void AddConstantMemory(const Pair& pair, std::vector<Factor>& factors) {
  const auto without = [](const Subject& subject) {
    v1::VariantPlan plan = subject.plan;
    const std::vector<Match> changed =
        Replace(plan, Part::kAll, R"(\b((?:__device__\s+)?__constant__(?:\s+__device__)?)\b)",
                [](const Match&) { return "__device__"; });
    return std::pair(std::move(plan), Places(changed));
  };
  auto [slow, ours] = without(pair.slow);
  auto [fast, theirs] = without(pair.fast);
  const auto requests = [](const Subject& one) {
    return one.seen.evidence().counters().requests();
  };
  Factor factor{.kind = v1::Cause::LOCAL_MEMORY, .tag = "global", .summary = "", .fix = ""};
  if (!ours.empty() && theirs.empty()) {
    factor.summary = absl::StrCat(pair.slow.name,
                                  " reads a table from constant memory, where threads that want "
                                  "different entries take turns. ",
                                  pair.fast.name, " reads it through the caches of global memory.");
    factor.fix = "write __device__ for __constant__ at " + ours;
    factor.slow = std::move(slow);
  } else if (ours.empty() && !theirs.empty() && requests(pair.fast) > 0 &&
             requests(pair.slow) > 2 * requests(pair.fast)) {
    factor.summary =
        absl::StrCat(pair.fast.name, " reads a table from constant memory, at ", theirs, ", where ",
                     pair.slow.name, " loads it from global memory.");
    factor.fix =
        absl::StrCat("give ", pair.slow.name,
                     " the table as a constant array in its source, or in a struct by value");
    factor.fast = std::move(fast);
  } else {
    return;
  }
  factors.push_back(std::move(factor));
}

}  // namespace

void AddCacheFactors(const Pair& pair, std::vector<Factor>& factors) {
  AddOrder(pair, factors);
  AddConstantMemory(pair, factors);
}

}  // namespace gpucmp
