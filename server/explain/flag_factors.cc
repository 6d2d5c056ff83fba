#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/flag_kinds.h"
#include "server/explain/flag_changes.h"

namespace gpucmp {
namespace {

using Cause = v1::Cause;
using Mix = v1::InstructionMix;

constexpr const char* kExactInOpenCl = "-cl-fp32-correctly-rounded-divide-sqrt";
constexpr const char* kFlushes = "--?ftz=true|-cl-denorms-are-zero";
constexpr const char* kNoContraction = "(-Xptxas=)?--?fmad=false";
// Below this, registers limit no GPU's occupancy.
constexpr uint32_t kFreeRegisters = 32;

void AddOptimization(const Pair& pair, std::vector<Factor>& factors) {
  const Flags ours = FlagsOf(pair.slow, flags::kOptimizationOff);
  const Flags theirs = FlagsOf(pair.fast, flags::kOptimizationOff);
  if (ours.empty() || ours == theirs) return;
  Factor& factor =
      factors.emplace_back(Change(pair, Cause::OPTIMIZATION_OFF, "optimised",
                                  absl::StrCat(pair.slow.name, " is built with ", Join(ours),
                                               ", which keeps the compiler from optimising it."),
                                  ours, {}));
  if (theirs.empty()) return;
  factor.fast = With(pair.fast, theirs, {});
  absl::StrAppend(&factor.fix, ", and ", Join(theirs), " from those of ", pair.fast.name);
}

void AddRegisters(const Pair& pair, std::vector<Factor>& factors) {
  const auto& [slow, fast] = pair;
  const Flags ours = FlagsOf(slow, flags::kRegisterLimit);
  const Flags theirs = FlagsOf(fast, flags::kRegisterLimit);
  const auto limit = [](const Flags& flags) { return flags.empty() ? "" : ValueOf(flags.back()); };
  const uint32_t used = slow.resources().registers();
  const uint32_t enough = fast.resources().registers();
  if (!ours.empty() && used <= enough && limit(ours) != limit(theirs)) {
    const uint32_t spills = slow.resources().spill_store_bytes();
    factors.push_back(Change(
        pair, Cause::REGISTERS, "registers",
        absl::StrCat(
            Join(ours), " leaves ", slow.name, " too few registers",
            spills > 0 ? absl::StrCat(", so each thread spills ", spills, " bytes to memory") : "",
            "; ", fast.name, " uses ", enough, "."),
        ours, theirs.empty() ? Flags() : Flags{RegisterLimit(slow.api(), limit(theirs))}));
  } else if (enough > 0 && used > std::max(enough, kFreeRegisters)) {
    Factor& factor = factors.emplace_back(
        Change(pair, Cause::REGISTERS, "registers",
               absl::StrCat(slow.name, " uses ", used, " registers a thread and ", fast.name, " ",
                            enough, ", so fewer of its threads run at once."),
               ours, {RegisterLimit(slow.api(), absl::StrCat(std::max(enough, kFreeRegisters)))}));
    factor.figure = [](const Subject& subject) {
      return std::max(subject.resources().registers(), kFreeRegisters);
    };
  } else if (ours.empty() && used > 0 && enough > kFreeRegisters && enough >= used + 4) {
    // Without a limit the assembler aims at a high occupancy. With one it uses what it is given.
    Factor& factor = factors.emplace_back(Change(
        pair, Cause::REGISTERS, "more-registers",
        absl::StrCat("The assembler keeps ", slow.name, " to ", used, " registers a thread, where ",
                     fast.name, " has ", enough, ", so it has fewer loads under way at once."),
        {}, {RegisterLimit(slow.api(), absl::StrCat(enough))}));
    factor.figure = [](const Subject& subject) {
      return -static_cast<double>(subject.resources().registers());
    };
  }
}

bool RoundsExactly(const Subject& subject) {
  if (!FlagsOf(subject, flags::kFastMath).empty()) return false;
  return subject.api() == v1::CUDA ? FlagsOf(subject, flags::kApproximate).size() < 2
                                   : !FlagsOf(subject, kExactInOpenCl).empty();
}

void AddRounding(const Pair& pair, std::vector<Factor>& factors) {
  const auto& [slow, fast] = pair;
  const bool approximates =
      !RoundsExactly(fast) ||
      (fast.InPtx(&Mix::exact_maths) < slow.InPtx(&Mix::exact_maths) &&
       fast.InPtx(&Mix::approximate_maths) > slow.InPtx(&Mix::approximate_maths));
  if (!RoundsExactly(slow) || !approximates ||
      (pair.has_ptx() && slow.InPtx(&Mix::exact_maths) == 0))
    return;
  const bool cuda = slow.api() == v1::CUDA;
  const bool defaults = cuda && fast.api() == v1::OPENCL &&
                        FlagsOf(fast, flags::kFastMath).empty() && !RoundsExactly(fast);
  Factor& factor = factors.emplace_back(Change(
      pair, Cause::MATH_PRECISION, "approximate",
      absl::StrCat(slow.name, " rounds divisions and square roots correctly, and ", fast.name,
                   " approximates them", defaults ? ". Each is its API's default." : "."),
      FlagsOf(slow, cuda ? "--?prec-(div|sqrt)=.*" : kExactInOpenCl),
      cuda ? Flags{"--prec-div=false", "--prec-sqrt=false"} : Flags()));
  if (defaults)
    absl::StrAppend(&factor.fix, "; or, for exact results, ", kExactInOpenCl, " to those of ",
                    fast.name);
}

void AddMaths(const Pair& pair, std::vector<Factor>& factors) {
  const auto& [slow, fast] = pair;
  const bool cuda = slow.api() == v1::CUDA;
  const auto only = [](const Subject& one, const Subject& other, const char* kind) {
    return FlagsOf(other, kind).empty() ? FlagsOf(one, kind) : Flags();
  };
  if (const Flags off = only(slow, fast, kNoContraction); !off.empty()) {
    factors.push_back(
        Change(pair, Cause::MATH_PRECISION, "fused",
               absl::StrCat(Join(off), " keeps ", slow.name,
                            " from doing a multiplication and an addition in one instruction."),
               off, {}));
  }
  if (!FlagsOf(slow, flags::kFastMath).empty()) return;
  if (const Flags flush = only(fast, slow, kFlushes); !flush.empty()) {
    factors.push_back(Change(pair, Cause::MATH_PRECISION, "flushed",
                             absl::StrCat("Only ", fast.name, " has ", Join(flush),
                                          ", which treats tiny floats as zero."),
                             FlagsOf(slow, "--?ftz=.*"),
                             {cuda ? "--ftz=true" : "-cl-denorms-are-zero"}));
  }
  if (const Flags quick = FlagsOf(fast, flags::kFastMath); !quick.empty()) {
    factors.push_back(
        Change(pair, Cause::MATH_PRECISION, "fast-math",
               absl::StrCat("Only ", fast.name, " has ", Join(quick),
                            ", which gives up precision for speed."),
               FlagsOf(slow, absl::StrCat("--?(ftz|prec-div|prec-sqrt)=.*|", kExactInOpenCl)),
               {cuda ? "--use_fast_math" : "-cl-fast-relaxed-math"}));
  }
}

}  // namespace

void AddFlagFactors(const Pair& pair, std::vector<Factor>& factors) {
  if (pair.slow.program().source().format() != v1::Source::CUBIN) AddRegisters(pair, factors);
  if (!pair.slow.has_source()) return;
  AddOptimization(pair, factors);
  AddRounding(pair, factors);
  AddMaths(pair, factors);
}

}  // namespace gpucmp
