#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "server/explain/device_code.h"
#include "server/explain/factor.h"

namespace gpucmp {
namespace {

// Such as "unroll 4"; empty for a loop without a pragma.
std::string PragmaOf(const Match& loop) {
  std::string pragma;
  RE2::PartialMatch(loop.text, RE2(R"(pragma[ \t]+([^\n]*[^\s\\]))", RE2::Latin1), &pragma);
  return pragma == "nounroll" ? "unroll 1" : pragma;
}

std::string LoopWith(const std::string& pragma) {
  return pragma.empty() ? "for" : absl::StrCat("_Pragma(\"", pragma, "\") for");
}

// Loops pair up in order where both have as many. Otherwise the inner ones get the first pragma.
void AddPragmas(const Pair& pair, std::vector<Factor>& factors) {
  const std::vector<Match> loops = Find(pair.fast.plan, Part::kBodies, kLoop);
  std::vector theirs(std::from_range, loops | std::views::transform(PragmaOf));
  const bool alike = theirs.size() == Find(pair.slow.plan, Part::kBodies, kLoop).size();
  if (!alike) std::erase(theirs, "");
  v1::VariantPlan plan = pair.slow.plan;
  size_t index = 0;
  std::vector<std::pair<std::string, std::string>> changes;
  const std::vector<Match> changed = Replace(plan, Part::kBodies, kLoop, [&](const Match& loop) {
    const std::string ours = PragmaOf(loop);
    const std::string wanted = alike                                ? theirs[index++]
                               : loop.inner_loop && !theirs.empty() ? theirs[0]
                                                                    : "";
    if (ours == wanted || (!alike && std::ranges::contains(theirs, ours))) return loop.text;
    changes.emplace_back(ours, wanted);
    return LoopWith(wanted);
  });
  if (changed.empty()) return;
  const auto& [ours, wanted] = changes[0];
  const auto show = [](const std::string& pragma) {
    return pragma.empty() ? "no pragma" : "#pragma " + pragma;
  };
  factors.push_back(
      {.kind = v1::Cause::UNROLLING,
       .tag = "pragmas",
       .summary = absl::StrCat("Their loops are unrolled differently: ", pair.slow.name, " has ",
                               show(ours), " where ", pair.fast.name, " has ", show(wanted), "."),
       .fix = absl::StrCat(wanted.empty() ? "remove " + show(ours) : "write " + show(wanted),
                           std::ranges::count(changes, changes[0]) == std::ssize(changes)
                               ? ""
                               : ", and likewise the other pragmas of " + pair.fast.name + ",",
                           " before the loop at ", Places(changed)),
       .slow = std::move(plan)});
}

// The compilers have chosen differently by themselves.
void AddUnrolling(const Pair& pair, std::vector<Factor>& factors) {
  const bool sass = pair.slow.kernel().has_sass() && pair.fast.kernel().has_sass();
  const v1::InstructionMix& ours = sass ? pair.slow.kernel().sass() : pair.slow.kernel().ptx();
  const v1::InstructionMix& theirs = sass ? pair.fast.kernel().sass() : pair.fast.kernel().ptx();
  const bool whole = theirs.loops().empty();
  if (!pair.has_ptx() || LoopWork(ours) == 0 || (!whole && LoopWork(theirs) < 1.5 * LoopWork(ours)))
    return;
  const std::string pragma = whole ? "unroll" : "unroll 16";
  const auto unroll = [&](v1::VariantPlan& plan) {
    return Replace(plan, Part::kBodies, kLoop, [&](const Match& loop) {
      return loop.inner_loop && PragmaOf(loop).empty() ? LoopWith(pragma) : loop.text;
    });
  };
  v1::VariantPlan plan = pair.slow.plan;
  const std::vector<Match> changed = unroll(plan);
  if (changed.empty()) return;
  Factor& factor = factors.emplace_back(Factor{
      .kind = v1::Cause::UNROLLING,
      .tag = "unrolled",
      .summary =
          absl::StrCat("The compiler unrolled less in ", pair.slow.name,
                       ": a pass of its main loop does ", LoopWork(ours), " operations, and ",
                       whole ? pair.fast.name + " has no loop left"
                             : absl::StrCat("one in ", pair.fast.name, " ", LoopWork(theirs)),
                       "."),
      .fix = absl::StrCat("write #pragma ", pragma, " before the loop at ", Places(changed)),
      .slow = std::move(plan),
      .control = true});
  if (v1::VariantPlan fast = pair.fast.plan; !whole && !unroll(fast).empty())
    factor.fast = std::move(fast);
}

}  // namespace

void AddLoopFactors(const Pair& pair, std::vector<Factor>& factors) {
  if (pair.fast.has_source()) AddPragmas(pair, factors);
  AddUnrolling(pair, factors);
}

}  // namespace gpucmp
