#include "client/report/hint.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/flag_kinds.h"
#include "common/launch_text.h"
#include "common/stats/verdict.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using VariantResult = v1::VariantResult;

// Smaller gaps arise between any two compilers.
constexpr double kClearGap = 1.05;

// The variant's first flag of a kind, or nothing.
std::string FlagOf(const VariantResult& variant, const std::string& kind) {
  const std::vector<std::string> found = flags::Matching(variant.flags(), kind);
  return found.empty() ? "" : found[0];
}

// A flag of a kind that only the first of the two has.
std::string OwnFlag(const VariantResult& one, const VariantResult& other, const std::string& kind) {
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
    const std::string ours = FormatGroup(slow.launches(index).geometry());
    const std::string theirs = FormatGroup(fast.launches(index).geometry());
    if (slow.launches(index).setup() || ours == theirs) continue;
    return absl::StrCat(slow.name(), " has groups of ", ours, ", and ", fast.name(), " of ",
                        theirs);
  }
  return "";
}

std::string Suspect(const VariantResult& slow, const VariantResult& fast) {
  if (const std::string flag = OwnFlag(slow, fast, flags::kOptimizationOff); !flag.empty())
    return absl::StrCat(flag, " switches optimisation off in ", slow.name());
  if (const std::string flag = FlagOf(slow, flags::kRegisterLimit);
      !flag.empty() && Spills(slow) > Spills(fast))
    return absl::StrCat("under ", flag, ", ", slow.name(), " spills registers to memory");
  const double ours = LaunchedThreads(slow);
  const double theirs = LaunchedThreads(fast);
  if (std::max(ours, theirs) >= 2 * std::min(ours, theirs) && ours != theirs)
    return absl::StrCat(slow.name(), " starts ", FormatCount(ours), " threads, and ", fast.name(),
                        " ", FormatCount(theirs));
  if (const std::string flag =
          OwnFlag(fast, slow, absl::StrCat(flags::kFastMath, "|", flags::kApproximate));
      !flag.empty())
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
  return suspect.empty()
             ? ""
             : absl::StrCat("A possible cause, which gpucmp explain can test: ", suspect, ".");
}

}  // namespace gpucmp
