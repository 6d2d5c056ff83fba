#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/explain/device_code.h"
#include "server/explain/flag_changes.h"

namespace gpucmp {
namespace {

using Cause = v1::Cause;
using Mix = v1::InstructionMix;

constexpr const char* kFloatConstants = "-cl-single-precision-constant";

// Gives `factor` the slow one's edit, and as a control the fast one's. False if nothing changes.
bool Edit(const Pair& pair, absl::FunctionRef<std::vector<Match>(v1::VariantPlan&)> edit,
          Factor& factor) {
  const std::vector<Match> changed = edit(factor.slow.emplace(pair.slow.plan));
  if (changed.empty()) return false;
  absl::StrAppend(&factor.fix, " at ", Places(changed));
  if (v1::VariantPlan fast = pair.fast.plan; !edit(fast).empty()) factor.fast = std::move(fast);
  factor.control = true;
  return true;
}

std::function<double(const Subject&)> CountInPtx(uint32_t (Mix::*count)() const) {
  return [count](const Subject& subject) { return subject.InPtx(count); };
}

void AddDoubles(const Pair& pair, std::vector<Factor>& factors) {
  const auto& [slow, fast] = pair;
  const bool by_flag = !FlagsOf(fast, kFloatConstants).empty();
  const auto literals = [](const Subject& subject) {
    return Find(subject.plan, Part::kBodies, kDoubleLiteral).size();
  };
  const char* const word = R"(\b(double)\b\s*[^\s*])";
  const bool variables =
      !Find(slow.plan, Part::kBodies, word).empty() && Find(fast.plan, Part::kBodies, word).empty();
  if (pair.has_ptx() ? slow.InPtx(&Mix::doubles) <= fast.InPtx(&Mix::doubles)
                     : !by_flag && !variables && literals(slow) <= literals(fast))
    return;
  Factor factor{.kind = Cause::DOUBLE_PRECISION,
                .tag = "floats",
                .summary = absl::StrCat(
                    slow.name, " computes in double precision where ", fast.name, " uses floats",
                    variables ? "." : ": a constant without an f is a double",
                    variables ? ""
                    : by_flag ? absl::StrCat(", except under ", kFloatConstants, ".")
                              : "."),
                .fix = variables ? "write float for double, and an f after each constant,"
                                 : "write an f after each constant",
                .figure = CountInPtx(&Mix::doubles)};
  const auto edit = [&](v1::VariantPlan& plan) {
    std::vector<Match> changed;
    if (variables)
      changed = Replace(plan, Part::kBodies, word, [](const Match&) { return "float"; });
    changed.append_range(Replace(plan, Part::kBodies, kDoubleLiteral, [](const Match& literal) {
      return literal.text == "M_PI" ? "(float)M_PI" : literal.text + "f";
    }));
    for (auto& [name, value] : *plan.mutable_program()->mutable_defines()) {
      if (!RE2::FullMatch(absl::StrCat(" ", value, " "), absl::StrCat(" ?", kDoubleLiteral)) ||
          value == "M_PI")
        continue;
      value += "f";
      changed.push_back({name, "the define " + name});
    }
    return changed;
  };
  if (!Edit(pair, edit, factor)) return;
  if (by_flag || (pair.has_ptx() && fast.InPtx(&Mix::doubles) == 0)) factor.fast.reset();
  factors.push_back(std::move(factor));
}

// The fast one calls the hardware's approximation of a function, and the slow one the library.
void AddIntrinsics(const Pair& pair, std::vector<Factor>& factors) {
  std::vector<std::string> names;
  for (const Match& call :
       Find(pair.fast.plan, Part::kBodies,
            R"(\b(?:__|native_|half_)(sin|cos|tan|exp|exp10|log|log2|log10|pow)[fr]?\s*\()")) {
    if (!std::ranges::contains(names, call.text)) names.push_back(call.text);
  }
  if (names.empty()) return;
  const auto quick = [](v1::Api api, std::string name) {
    if (name.ends_with('f')) name.pop_back();
    return api == v1::CUDA ? absl::StrCat("__", name, "f")
                           : absl::StrCat("native_", name, name == "pow" ? "r" : "");
  };
  const std::string calls =
      absl::StrCat(R"([^\w:.]((?:)", absl::StrJoin(names, "|"), R"()f?)\s*\()");
  std::set<std::string> used;
  for (const Match& call : Find(pair.slow.plan, Part::kBodies, calls))
    used.insert(quick(pair.slow.api(), call.text));
  Factor factor{
      .kind = Cause::MATH_PRECISION,
      .tag = "intrinsics",
      .summary = absl::StrCat(pair.slow.name, " calls the accurate ", absl::StrJoin(names, " and "),
                              ", where ", pair.fast.name, " calls the hardware's approximation."),
      .fix = "call " + absl::StrJoin(used, " and ")};
  const auto edit = [&](v1::VariantPlan& plan) {
    return Replace(plan, Part::kBodies, calls,
                   [&](const Match& call) { return quick(plan.outcome().api(), call.text); });
  };
  if (Edit(pair, edit, factor)) factors.push_back(std::move(factor));
}

void AddIndexWidth(const Pair& pair, std::vector<Factor>& factors) {
  const auto uses = [](const Subject& subject) {
    return Find(subject.plan, Part::kBodies, kWideInteger).size();
  };
  if (uses(pair.slow) <= uses(pair.fast) ||
      (pair.has_ptx() &&
       pair.slow.InPtx(&Mix::wide_integers) <= pair.fast.InPtx(&Mix::wide_integers)))
    return;
  Factor factor{.kind = Cause::INDEX_WIDTH,
                .tag = "int",
                .summary = absl::StrCat(
                    pair.slow.name, " computes with 64-bit integers where ", pair.fast.name,
                    " has 32 bits, and a GPU takes several instructions for each such step."),
                .fix = "use int or unsigned int for the 64-bit types",
                .needs_outputs = true,
                .figure = CountInPtx(&Mix::wide_integers)};
  const auto edit = [](v1::VariantPlan& plan) {
    return Replace(plan, Part::kBodies, kWideInteger, [](const Match& type) {
      return RE2::PartialMatch(type.text, "^u|size_t|uint") ? "unsigned" : "int";
    });
  };
  if (Edit(pair, edit, factor)) factors.push_back(std::move(factor));
}

// A struct is only as aligned as its members, so it moves in pieces.
void AddAlignment(const Pair& pair, std::vector<Factor>& factors) {
  const Mix& theirs = pair.fast.kernel().ptx();
  if (!pair.has_ptx() || MeanWidth(theirs) < 1.25 * MeanWidth(pair.slow.kernel().ptx())) return;
  uint32_t widest = 0;
  for (const auto* accesses : {&theirs.loads(), &theirs.stores()}) {
    for (const auto& entry : *accesses) widest = std::max(widest, entry.first);
  }
  std::set<std::string> pointees;
  for (const Part part : {Part::kSignatures, Part::kBodies}) {
    for (const Match& type : Find(pair.slow.plan, part, R"((\w+)\s*(?:const\s*)?\*)"))
      pointees.insert(type.text);
  }
  const std::string types = absl::StrJoin(pointees, "|");
  if (types.empty()) return;
  const std::string aligned = pair.slow.api() == v1::CUDA
                                  ? absl::StrCat("struct __align__(", widest, ")")
                                  : absl::StrCat("struct __attribute__((aligned(", widest, ")))");
  v1::VariantPlan plan = pair.slow.plan;
  const std::vector<Match> changed =
      Replace(plan, Part::kAll,
              absl::StrCat(R"(\b(struct)\s*(?:(?:)", types, R"()\s*\{|\w*\s*\{[^{}]*\}\s*(?:)",
                           types, R"()\b))"),
              [&](const Match&) { return std::string(aligned); });
  if (changed.empty()) return;
  factors.push_back(
      {.kind = Cause::ACCESS_WIDTH,
       .tag = "aligned",
       .summary = absl::StrCat(
           pair.slow.name, " loads and stores a struct member by member, since it is not aligned; ",
           pair.fast.name, " moves ", widest, " bytes at once."),
       .fix = absl::StrCat("write ", aligned, " at ", Places(changed)),
       .slow = std::move(plan),
       .needs_outputs = true,
       .figure = [](const Subject& subject) {
         return 1 / std::max(MeanWidth(subject.kernel().ptx()), 1.0);
       }});
}

// NVIDIA's OpenCL keeps a few bytes of its own before a kernel's __local arrays. That leaves them
// unaligned, and its assembler cannot merge neighbouring loads as CUDA's does.
void AddLocalAlignment(const Pair& pair, std::vector<Factor>& factors) {
  if (pair.slow.api() != v1::OPENCL || pair.slow.resources().shared_bytes() % 16 == 0) return;
  constexpr const char* kAligned = "__attribute__((aligned(16)))";
  Factor factor{.kind = Cause::ACCESS_WIDTH,
                .tag = "aligned-local",
                .summary = absl::StrCat("The __local arrays of ", pair.slow.name,
                                        " are not aligned, so it reads them value by value, where ",
                                        pair.fast.name, " reads several values at once."),
                .fix = absl::StrCat("write ", kAligned, " after __local")};
  const auto edit = [&](v1::VariantPlan& plan) {
    return Replace(plan, Part::kBodies, R"(\b((?:__)?local)\s[\w\s]+\[)",
                   [&](const Match& word) { return absl::StrCat(word.text, " ", kAligned); });
  };
  if (Edit(pair, edit, factor)) factors.push_back(std::move(factor));
}

void AddRestrict(const Pair& pair, std::vector<Factor>& factors) {
  const auto restricts = [](const Subject& subject) {
    return !Find(subject.plan, Part::kSignatures, R"((?i)\b(_*restrict_*)\b)").empty();
  };
  if (restricts(pair.slow) || !restricts(pair.fast)) return;
  v1::VariantPlan plan = pair.slow.plan;
  const std::vector<Match> changed =
      Replace(plan, Part::kSignatures, R"((\*)\s*(?:const\s+)?\w+\s*[,)])",
              [](const Match&) { return "* __restrict "; });
  if (changed.empty()) return;
  factors.push_back(
      {.kind = Cause::INSTRUCTION_COUNT,
       .tag = "restrict",
       .summary = absl::StrCat("Only ", pair.fast.name, " marks its pointers restrict, so ",
                               pair.slow.name, " must go back to memory around each store."),
       .fix = "write __restrict after the * of each pointer at " + Places(changed),
       .slow = std::move(plan),
       .needs_outputs = true});
}

void AddLaunchBounds(const Pair& pair, std::vector<Factor>& factors) {
  const uint32_t ours = pair.slow.resources().registers();
  const uint32_t theirs = pair.fast.resources().registers();
  if (ours >= theirs) return;
  Factor factor{
      .kind = Cause::REGISTERS,
      .tag = "unbounded",
      .summary = absl::StrCat("Its launch bounds leave ", pair.slow.name, " ", ours,
                              " registers a thread; ", pair.fast.name, " uses ", theirs, "."),
      .fix = "remove the launch bounds"};
  const auto edit = [](v1::VariantPlan& plan) {
    return Replace(plan, Part::kSignatures, R"(\b(__(?:launch_bounds|maxnreg)__\s*\([^()]*\)))",
                   [](const Match&) { return ""; });
  };
  if (Edit(pair, edit, factor)) factors.push_back(std::move(factor));
}

}  // namespace

void AddCodeFactors(const Pair& pair, std::vector<Factor>& factors) {
  for (const auto add : {AddDoubles, AddIntrinsics, AddLaunchBounds, AddAlignment,
                         AddLocalAlignment, AddIndexWidth, AddRestrict})
    add(pair, factors);
}

}  // namespace gpucmp
