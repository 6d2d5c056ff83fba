#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/launch_text.h"
#include "common/spelling.h"
#include "common/stats/verdict.h"
#include "common/text.h"
#include "common/units.h"
#include "server/explain/device_code.h"
#include "server/explain/factor.h"

namespace gpucmp {
namespace {

void RoundUp(v1::Geometry& geometry) {
  for (int axis = 0; axis < geometry.group_size(); ++axis) {
    const uint64_t group = geometry.group(axis);
    geometry.set_threads(axis, (geometry.threads(axis) + group - 1) / group * group);
  }
}

// Brings the stages and the records into line with the launches.
void Recount(v1::VariantPlan& plan) {
  std::map<int, v1::LaunchRecord> sums;
  for (const v1::LaunchPlan& launch : plan.launches()) {
    v1::LaunchRecord& sum = sums[static_cast<int>(launch.stage())];
    if (!sum.has_geometry()) *sum.mutable_geometry() = launch.geometry();
    sum.set_threads(sum.threads() + static_cast<double>(Product(launch.geometry().threads())));
    sum.set_requested_threads(sum.requested_threads() + launch.geometry().requested_threads());
  }
  for (const auto& [stage, sum] : sums) {
    v1::LaunchRecord& record = *plan.mutable_outcome()->mutable_launches(stage);
    *record.mutable_geometry() = sum.geometry();
    record.set_threads(sum.threads());
    record.set_requested_threads(sum.requested_threads());
    *plan.mutable_stages(stage)->mutable_group() = sum.geometry().group();
  }
}

// Memory for a group grows with it.
void SetGroup(const Sizes& group, v1::LaunchPlan& launch) {
  v1::Geometry& geometry = *launch.mutable_geometry();
  const uint64_t before = Product(geometry.group());
  const uint64_t growth = geometry.group().empty() ? 1 : (Product(group) + before - 1) / before;
  geometry.set_dynamic_shared_bytes(geometry.dynamic_shared_bytes() * growth);
  for (v1::Value& value : *launch.mutable_args()) {
    if (value.has_local_bytes()) value.set_local_bytes(value.local_bytes() * growth);
  }
  *geometry.mutable_group() = group;
}

// Whether a define is named for the group, sizes its memory, or is a factor of its index. One that
// merely has the same value may be anything.
bool SizesGroup(const Subject& subject, const std::string& name) {
  if (RE2::PartialMatch(name, "(?i)(block|group|wg|local)_?(size|dim)")) return true;
  const std::string word = absl::StrCat(R"(\b()", RE2::QuoteMeta(name), R"()\b)");
  const char* const index = R"((?:blockIdx\s*\.\s*\w|get_group_id\s*\(\s*\d\s*\)))";
  return std::ranges::any_of(
      std::array{absl::StrCat(R"(\b(?:__shared__|__local|local)\s[^;(=]*\[[^;]*?)", word),
                 absl::StrCat(R"(\breqd_work_group_size\s*\([^)]*?)", word),
                 absl::StrCat(index, R"(\s*\*\s*)", word),
                 absl::StrCat(word, R"(\s*\*\s*)", index)},
      [&](const std::string& use) { return !Find(subject.plan, Part::kAll, use).empty(); });
}

// A define that holds a group's size must change with it. Returns what was changed, for the fix.
std::string FollowGroup(const Subject& from, const Subject& to, v1::VariantPlan& plan) {
  const Sizes& before = from.record().geometry().group();
  const Sizes& after = to.record().geometry().group();
  std::map<std::string, uint64_t> sizes = {{absl::StrCat(Product(before)), Product(after)}};
  for (int axis = 0; axis < std::min(before.size(), after.size()); ++axis)
    sizes.emplace(absl::StrCat(before[axis]), after[axis]);
  std::string changes;
  auto& defines = *plan.mutable_program()->mutable_defines();
  for (const std::string& name : after.empty() ? std::vector<std::string>() : Keys(defines)) {
    if (!sizes.contains(defines[name]) || !SizesGroup(from, name)) continue;
    // Where two sides are equal, only the other's own define tells which is meant.
    const auto& theirs = to.program().defines();
    const bool told = theirs.contains(name) &&
                      std::ranges::contains(after, theirs.at(name),
                                            [](uint64_t side) { return absl::StrCat(side); });
    const std::string value = told ? theirs.at(name) : absl::StrCat(sizes[defines[name]]);
    if (std::exchange(defines[name], value) != value)
      absl::StrAppend(&changes, " and the define ", name, " = ", value);
  }
  return changes;
}

std::string Key(const char* name, const Sizes& sizes) {
  return sizes.empty() ? absl::StrCat("no ", name)
                       : absl::StrCat(name, " = [", absl::StrJoin(sizes, ", "), "]");
}

// A job that gives a grid would lose threads if only its group were changed.
std::string SameThreads(const v1::Geometry& geometry) {
  if (geometry.group().empty()) return "";
  Sizes grid;
  for (int axis = 0; axis < geometry.group_size(); ++axis)
    grid.Add(geometry.threads(axis) / geometry.group(axis));
  return absl::StrCat(" (the same threads, so ", Key("grid", grid), ")");
}

// Gives one variant the other's groups, and perhaps its threads. That is the slow one, unless CUDA
// would be left without a group.
std::optional<Factor> TakeLaunches(const Pair& pair, bool threads) {
  const bool reverse = pair.slow.api() == v1::CUDA && pair.fast.leaves_group_open();
  const Subject& changed = reverse ? pair.fast : pair.slow;
  const Subject& model = reverse ? pair.slow : pair.fast;
  v1::VariantPlan plan = changed.plan;
  int named = -1;
  for (int index = 0; index < plan.launches_size(); ++index) {
    v1::LaunchPlan& launch = *plan.mutable_launches(index);
    v1::Geometry& ours = *launch.mutable_geometry();
    const v1::Geometry& theirs = model.plan.launches(index).geometry();
    if (!threads && ours.threads_size() != theirs.threads_size()) continue;
    if (std::ranges::equal(ours.group(), theirs.group()) &&
        (!threads || std::ranges::equal(ours.threads(), theirs.threads())))
      continue;
    if (named != changed.focus) named = static_cast<int>(launch.stage());
    SetGroup(theirs.group(), launch);
    if (threads) {
      *ours.mutable_threads() = theirs.threads();
      ours.set_requested_threads(theirs.requested_threads());
    }
    RoundUp(ours);
  }
  if (named < 0) return std::nullopt;
  Recount(plan);
  const std::string defines = FollowGroup(changed, model, plan);
  const v1::LaunchRecord& record = plan.outcome().launches(named);
  const std::string keys =
      absl::StrCat(threads ? Key("threads", record.geometry().threads()) + " and " : "",
                   Key("group", record.geometry().group()),
                   threads ? "" : SameThreads(record.geometry()), defines);
  Factor factor{
      .kind = v1::Cause::GEOMETRY,
      .tag = threads ? "launch" : "group",
      .summary = DescribeLaunches(pair) + ".",
      .fix = plan.launches_size() == 1
                 ? absl::StrCat("launch ", changed.name, " with ", keys)
                 : absl::StrCat("give ", changed.name, " the ", threads ? "launches" : "groups",
                                " of ", model.name, ", such as ", keys, " for ", record.kernel())};
  // Where only one has a loop, its threads may take the other's work by turns.
  factor.needs_outputs = threads && Find(pair.slow.plan, Part::kBodies, kLoop).size() !=
                                        Find(pair.fast.plan, Part::kBodies, kLoop).size();
  (reverse ? factor.fast : factor.slow) = std::move(plan);
  return factor;
}

// The same threads, with x and y exchanged in the source and in the launch.
std::optional<std::pair<v1::VariantPlan, std::string>> SwapAxes(const Subject& subject) {
  if (subject.record().geometry().threads_size() < 2) return std::nullopt;
  v1::VariantPlan plan = subject.plan;
  const std::string& kernel = subject.plan.stages(subject.focus).kernel();
  plan.mutable_program()->clear_kernels();
  plan.mutable_program()->add_kernels(kernel);
  const std::vector<Match> changed = Replace(
      plan, Part::kBodies,
      subject.api() == v1::CUDA
          ? R"(\b(?:threadIdx|blockIdx|blockDim|gridDim)\s*\.\s*([xy])\b)"
          : R"(\bget_(?:(?:global|local|group)_(?:id|size)|num_groups)\s*\(\s*([01])\s*\))",
      [](const Match& axis) { return std::string(1, static_cast<char>(axis.text[0] ^ 1)); });
  if (changed.empty()) return std::nullopt;
  *plan.mutable_program()->mutable_kernels() = subject.program().kernels();
  for (v1::LaunchPlan& launch : *plan.mutable_launches()) {
    v1::Geometry& geometry = *launch.mutable_geometry();
    if (plan.stages(static_cast<int>(launch.stage())).kernel() != kernel ||
        geometry.threads_size() < 2)
      continue;
    geometry.mutable_threads()->SwapElements(0, 1);
    RoundUp(geometry);
  }
  Recount(plan);
  return std::pair(std::move(plan), Places(changed));
}

void AddSwappedAxes(const Pair& pair, std::vector<Factor>& factors) {
  const double ours = SectorsPerRequest(pair.slow.seen.evidence().counters());
  const double theirs = SectorsPerRequest(pair.fast.seen.evidence().counters());
  const bool counted = ours > 0 && theirs > 0;
  // A tile in shared memory has the shape of the group, so this change mostly makes it fault.
  if (counted ? ours < 1.25 * theirs : pair.slow.kernel().ptx().shared_accesses() > 0) return;
  auto slow = SwapAxes(pair.slow);
  if (!slow) return;
  Factor& factor = factors.emplace_back(Factor{
      .kind = v1::Cause::ACCESS_PATTERN,
      .tag = "axes",
      .summary = absl::StrCat("In ", pair.slow.name,
                              " neighbouring threads touch distant addresses, so their loads and "
                              "stores cannot be merged: its two axes are the wrong way round."),
      .fix = absl::StrCat("exchange the first two axes at ", slow->second,
                          ", and in the launch's threads"),
      .slow = std::move(slow->first),
      .control = true,
      .needs_outputs = true});
  if (counted) return;
  if (auto fast = SwapAxes(pair.fast)) factor.fast = std::move(fast->first);
}

bool ThreadsDiffer(const Pair& pair) {
  return !std::ranges::equal(
      pair.slow.plan.launches(), pair.fast.plan.launches(),
      [](const v1::LaunchPlan& one, const v1::LaunchPlan& other) {
        return one.geometry().requested_threads() == other.geometry().requested_threads() ||
               std::ranges::equal(one.geometry().threads(), other.geometry().threads());
      });
}

}  // namespace

bool ThreadCountsDiffer(const Pair& pair) {
  const auto apart = [&](double (*total)(const v1::VariantResult&)) {
    const double ours = total(pair.slow.seen);
    const double theirs = total(pair.fast.seen);
    return std::max(ours, theirs) > 1.1 * std::min(ours, theirs);
  };
  return apart(LaunchedThreads) || apart(LaunchCount);
}

bool LaunchesDiffer(const Pair& pair) {
  return ThreadCountsDiffer(pair) || !std::ranges::equal(pair.slow.record().geometry().group(),
                                                         pair.fast.record().geometry().group());
}

std::string DescribeLaunches(const Pair& pair) {
  const auto& [slow, fast] = pair;
  const std::string ours = FormatGroup(slow.record().geometry());
  const std::string theirs = FormatGroup(fast.record().geometry());
  if (!ThreadsDiffer(pair))
    return absl::StrCat(slow.name, " runs in groups of ", ours, ", and ", fast.name,
                        " in groups of ", theirs);
  const auto starts = [&](const Subject& subject, const std::string& group) {
    return absl::StrCat(
        subject.name, " starts ", Plural(LaunchedThreads(subject.seen), "thread"),
        ours == theirs ? "" : " in groups of " + group,
        LaunchCount(slow.seen) == LaunchCount(fast.seen)
            ? ""
            : absl::StrCat(" (launches: ", FormatCount(LaunchCount(subject.seen)), ")"));
  };
  return absl::StrCat(starts(slow, ours), ", and ", starts(fast, theirs));
}

void AddLaunchFactors(const Pair& pair, std::vector<Factor>& factors) {
  if (pair.slow.plan.launches_size() == pair.fast.plan.launches_size()) {
    for (const bool threads : {false, true}) {
      if (threads && !ThreadsDiffer(pair)) continue;
      if (std::optional<Factor> factor = TakeLaunches(pair, threads))
        factors.push_back(*std::move(factor));
    }
  }
  AddSwappedAxes(pair, factors);
}

}  // namespace gpucmp
