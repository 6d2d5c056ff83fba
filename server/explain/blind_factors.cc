#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/flag_kinds.h"
#include "common/spelling.h"
#include "server/explain/flag_changes.h"

namespace gpucmp {
namespace {

using Cause = v1::Cause;

constexpr size_t kMostBlindFactors = 6;

void AddDefines(const Pair& pair, std::vector<Factor>& factors) {
  const auto& ours = pair.slow.program().defines();
  const auto& theirs = pair.fast.program().defines();
  const bool one_source = pair.has_one_source();
  std::vector<std::string> names = Keys(ours);
  std::ranges::copy_if(Keys(theirs), std::back_inserter(names),
                       [&](const std::string& name) { return !ours.contains(name); });
  for (const std::string& name : names) {
    if (ours.contains(name) && theirs.contains(name) ? ours.at(name) == theirs.at(name)
                                                     : !one_source)
      continue;
    v1::VariantPlan plan = pair.slow.plan;
    auto& defines = *plan.mutable_program()->mutable_defines();
    defines.erase(name);
    if (theirs.contains(name)) defines[name] = theirs.at(name);
    factors.push_back(
        {.tag = name,
         .summary = absl::StrCat("The gap follows the define ", name, "."),
         .fix = theirs.contains(name)
                    ? absl::StrCat("define ", name, " as ", theirs.at(name), " in ", pair.slow.name)
                    : absl::StrCat("remove the define ", name, " from ", pair.slow.name),
         .slow = std::move(plan)});
  }
}

// Each flag that only one has. A flag with another value counts once.
void AddOtherFlags(const Pair& pair, std::vector<Factor>& factors) {
  const auto own = [](const Subject& one, const Subject& other) {
    Flags rest = FlagsOf(one, ".*");
    // These have experiments of their own, or change no code.
    const Flags known = FlagsOf(
        one, absl::StrJoin({flags::kOptimizationOff, flags::kRegisterLimit, flags::kFastMath,
                            flags::kApproximate, "--?(lineinfo|generate-line-info)|-Werror"},
                           "|"));
    std::erase_if(rest, [&](const std::string& flag) {
      return std::ranges::contains(other.program().options(), flag) ||
             std::ranges::contains(known, flag);
    });
    return rest;
  };
  const auto key = [](const std::string& flag) { return flag.substr(0, flag.rfind('=')); };
  const auto add = [&](const Flags& removed, const Flags& added) {
    const std::string& flag = added.empty() ? removed[0] : added[0];
    factors.push_back(Change(pair, Cause::KIND_UNSPECIFIED, flag,
                             absl::StrCat("The gap follows the option ", flag, "."), removed,
                             added));
  };
  const bool one_api = pair.slow.api() == pair.fast.api();
  Flags theirs = own(pair.fast, pair.slow);
  for (const std::string& flag : own(pair.slow, pair.fast)) {
    const auto twin = std::ranges::find(theirs, key(flag), key);
    if (twin != theirs.end()) {
      add({flag}, {*twin});
      theirs.erase(twin);
    } else if (one_api || !flag.starts_with("-D")) {
      add({flag}, {});
    }
  }
  for (const std::string& flag : one_api ? theirs : Flags()) add({}, {flag});
}

void AddCompiler(const Pair& pair, std::vector<Factor>& factors) {
  const auto& [slow, fast] = pair;
  if (slow.api() != v1::CUDA || fast.api() != v1::CUDA || !fast.has_source()) return;
  const v1::ProgramSource& theirs = fast.program();
  if (slow.seen.compiler() == fast.seen.compiler() &&
      slow.program().virtual_architecture() == theirs.virtual_architecture())
    return;
  v1::VariantPlan plan = slow.plan;
  v1::ProgramSource& program = *plan.mutable_program();
  program.set_toolkit(theirs.toolkit());
  program.set_compiler(fast.seen.compiler().starts_with("nvcc") ? v1::NVCC : v1::NVRTC);
  program.set_virtual_architecture(theirs.virtual_architecture());
  program.set_real_architecture(theirs.real_architecture());
  const std::string target =
      theirs.virtual_architecture().empty() ? "this GPU" : theirs.virtual_architecture();
  factors.push_back(
      {.tag = "compiler",
       .summary = "The gap follows the compiler and its target.",
       .fix = absl::StrCat("build ", slow.name, " with ", fast.seen.compiler(), ", for ", target),
       .slow = std::move(plan)});
}

}  // namespace

std::vector<Factor> BlindFactors(const Pair& pair) {
  std::vector<Factor> factors;
  if (!pair.slow.has_source()) return factors;
  AddDefines(pair, factors);
  AddCompiler(pair, factors);
  AddOtherFlags(pair, factors);
  factors.resize(std::min(factors.size(), kMostBlindFactors));
  return factors;
}

}  // namespace gpucmp
