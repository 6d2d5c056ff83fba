#include "client/report/hint.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/stats/verdict.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using VariantResult = v1::VariantResult;

// Smaller gaps arise between any two compilers.
constexpr double kClearGap = 1.05;

constexpr const char* kOptimizationOff =
    "-G|-Xptxas=(-O|--?opt-level=)0|-cl-opt-disable|-cl-nv-opt-level=0";
constexpr const char* kRegisterLimit = "(-Xptxas=-?|-cl-nv)?-maxrregcount=.*";
constexpr const char* kFastMath =
    "--?use_fast_math|--?prec-(div|sqrt)=false|-cl-(fast-relaxed-math|unsafe-math-optimizations)";

// The variant's first flag of a kind, or nothing.
std::string FlagOf(const VariantResult& variant, const char* kind) {
  const RE2 pattern(kind);
  const auto found = std::ranges::find_if(
      variant.flags(), [&](const std::string& flag) { return RE2::FullMatch(flag, pattern); });
  return found == variant.flags().end() ? "" : *found;
}

// A flag of a kind that only the first of the two has.
std::string OwnFlag(const VariantResult& one, const VariantResult& other, const char* kind) {
  return FlagOf(other, kind).empty() ? FlagOf(one, kind) : "";
}

uint32_t Spills(const VariantResult& variant) {
  uint32_t most = 0;
  for (const v1::LaunchRecord& launch : variant.launches())
    most = std::max(most, launch.resources().spill_store_bytes());
  return most;
}

std::string OfGroups(const VariantResult& slow, const VariantResult& fast) {
  for (int index = 0; index < slow.launches_size() && slow.launches_size() == fast.launches_size();
       ++index) {
    const auto& ours = slow.launches(index).geometry().group();
    const auto& theirs = fast.launches(index).geometry().group();
    if (slow.launches(index).setup() || std::ranges::equal(ours, theirs)) continue;
    const auto show = [](const auto& group) {
      return group.empty() ? "the driver's choice" : absl::StrJoin(group, "×");
    };
    return absl::StrCat(slow.name(), " has groups of ", show(ours), ", and ", fast.name(), " of ",
                        show(theirs));
  }
  return "";
}

std::string Suspect(const VariantResult& slow, const VariantResult& fast) {
  if (const std::string flag = OwnFlag(slow, fast, kOptimizationOff); !flag.empty())
    return absl::StrCat(flag, " switches optimisation off in ", slow.name());
  if (const std::string flag = FlagOf(slow, kRegisterLimit);
      !flag.empty() && Spills(slow) > Spills(fast))
    return absl::StrCat("under ", flag, ", ", slow.name(), " spills registers to memory");
  const double ours = LaunchedThreads(slow);
  const double theirs = LaunchedThreads(fast);
  if (std::max(ours, theirs) >= 2 * std::min(ours, theirs) && ours != theirs)
    return absl::StrCat(slow.name(), " starts ", FormatCount(ours), " threads, and ", fast.name(),
                        " ", FormatCount(theirs));
  if (const std::string flag = OwnFlag(fast, slow, kFastMath); !flag.empty())
    return absl::StrCat("only ", fast.name(), " has ", flag,
                        ", which gives up precision for speed");
  return OfGroups(slow, fast);
}

}  // namespace

std::string Hint(const v1::Result& result, const v1::Comparison& comparison) {
  const bool faster = comparison.verdict() == v1::Comparison::FASTER;
  if (!faster && comparison.verdict() != v1::Comparison::SLOWER) return "";
  const VariantResult& slow =
      VariantNamed(result, faster ? comparison.baseline() : comparison.variant());
  const VariantResult& fast =
      VariantNamed(result, faster ? comparison.variant() : comparison.baseline());
  const std::string suspect =
      slow.median_ns() < kClearGap * fast.median_ns() ? "" : Suspect(slow, fast);
  return suspect.empty() ? "" : absl::StrCat("A possible cause, not tested: ", suspect, ".");
}

}  // namespace gpucmp
