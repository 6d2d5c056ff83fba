#include "server/explain/suspects.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/stats/verdict.h"
#include "server/explain/bound.h"
#include "server/explain/device_code.h"
#include "server/explain/factor.h"
#include "server/explain/figures.h"

namespace gpucmp {
namespace {

using Cause = v1::Cause;
using Counters = v1::Counters;
using Mix = v1::InstructionMix;

// Counters tell what was executed. The code alone also holds paths that never run, so it is asked
// only where they are missing.
class Reading {
 public:
  Reading(const Pair& pair, const v1::Device& device)
      : pair_(pair),
        device_(device),
        ours_(OnUsedUnits(pair.slow.seen, device)),
        theirs_(OnUsedUnits(pair.fast.seen, device)),
        counted_(pair.slow.seen.evidence().has_counters() &&
                 pair.fast.seen.evidence().has_counters()),
        gap_ns_(pair.slow.seen.median_ns() - pair.fast.seen.median_ns()),
        enough_(std::clamp(1 + gap_ns_ / std::max(pair.fast.seen.median_ns(), 1.0) / 2, 1.1, 1.5)) {
  }

  std::vector<Cause> Suspects() {
    // Any two compilers differ by that much, and in too many ways to name one.
    if (gap_ns_ < 0.03 * pair_.fast.seen.median_ns()) return {};
    // Then nothing within its kernels sets its pace.
    if (WaitsForHost(pair_.slow.seen) && !LaunchesDiffer(pair_)) {
      Add(Cause::RUNTIME,
          "$slow spends its time making launches, and each takes its driver longer.",
          "do more work in each launch, or join kernels");
      return std::move(causes_);
    }
    Stack();
    Atomics();
    Precision();
    Memory();
    const bool slight = LaunchesDiffer(pair_) && GroupsFallShort();
    if (!slight) Threads();
    Instructions();
    if (slight) Threads();
    return std::move(causes_);
  }

 private:
  // Whether the slow one has so much more of it that the gap could follow.
  bool More(double (Counters::*count)() const) const {
    return (ours_.*count)() > enough_ * (theirs_.*count)();
  }

  // Whether what it has more of is at least `part` of all that it executes.
  bool Weighs(double (Counters::*count)() const, double part) const {
    return More(count) && (ours_.*count)() - (theirs_.*count)() > part * ours_.instructions();
  }

  bool MoreStack() const { return Weighs(&Counters::stack_requests, 0.005); }
  bool MoreAtomics() const { return Weighs(&Counters::atomics, 0.002); }

  bool MoreInPtx(uint32_t (Mix::*count)() const) const {
    return pair_.has_ptx() && pair_.slow.InPtx(count) > 2 * pair_.fast.InPtx(count);
  }

  // Whether a unit's extra work would take a good part of the gap even at its peak rate.
  bool Fills(double (Counters::*busy)() const) const {
    return (ours_.*busy)() - (theirs_.*busy)() > 0.3 * gap_ns_;
  }

  // `summary` may name $slow and $fast. The lines that match `pattern` follow the fix.
  void Add(Cause::Kind kind, absl::string_view summary, const char* fix,
           const char* pattern = nullptr) {
    const auto fill = [&](absl::string_view text) {
      return absl::StrReplaceAll(text, {{"$slow", pair_.slow.name}, {"$fast", pair_.fast.name}});
    };
    const std::string places =
        pattern == nullptr ? "" : Places(Find(pair_.slow.plan, Part::kBodies, pattern));
    Cause& cause = causes_.emplace_back();
    cause.set_kind(kind);
    cause.set_summary(fill(summary));
    cause.set_evidence(FiguresFor(kind, pair_));
    cause.set_fix(absl::StrCat(fill(fix), places.empty() ? "" : "; see ", places));
  }

  void Stack() {
    const v1::Resources& ours = pair_.slow.resources();
    const v1::Resources& theirs = pair_.fast.resources();
    if (counted_ ? !MoreStack() : ours.stack_bytes() <= 2 * theirs.stack_bytes()) return;
    if (ours.spill_store_bytes() > theirs.spill_store_bytes()) {
      return Add(Cause::REGISTERS, "$slow runs out of registers, and spills values to memory.",
                 "keep fewer values alive at once, or allow $slow more registers");
    }
    Add(Cause::LOCAL_MEMORY,
        "$slow keeps a thread's own array in memory, where $fast has registers. That happens when "
        "an index is not known at compile time.",
        "index the array with constants, or unroll the loops over it",
        R"((?m)(?:^|[;{])[ \t]*(?:float|double|u?int|unsigned|u?short|u?char|u?long)\d*\s+(\w+)\s*\[)");
  }

  void Atomics() {
    if (counted_ ? !MoreAtomics() : !MoreInPtx(&Mix::atomics)) return;
    Add(Cause::ATOMICS,
        "$slow executes more atomic operations than $fast, and those on one address wait for each "
        "other.",
        "combine values within a thread or a group before the atomic, and use no compare-and-swap "
        "loop where one "
        "instruction does",
        R"(\b(atom(?:ic)?_?[A-Za-z]\w*)\s*\()");
  }

  void Precision() {
    if (counted_ ? More(&Counters::double_instructions) &&
                       ours_.double_instructions() > 2 * theirs_.double_instructions() &&
                       (Fills(&Counters::double_ns) || Fills(&Counters::special_ns))
                 : MoreInPtx(&Mix::doubles)) {
      Add(Cause::DOUBLE_PRECISION, "$slow computes in double precision where $fast does not.",
          "use floats, the float versions of functions, and an f after constants",
          R"(\b(double)\b)");
    }
    if (MoreInPtx(&Mix::exact_maths) &&
        (!counted_ || More(&Counters::instructions) || Fills(&Counters::special_ns))) {
      Add(Cause::MATH_PRECISION,
          "$slow has correctly rounded divisions or square roots that $fast has not.",
          "build $slow with --prec-div=false --prec-sqrt=false, or multiply by a reciprocal");
    }
  }

  void Memory() {
    const bool narrower =
        pair_.has_ptx() && MeanWidth(pair_.slow.kernel().ptx()) > 0 &&
        MeanWidth(pair_.fast.kernel().ptx()) >= 1.5 * MeanWidth(pair_.slow.kernel().ptx());
    const bool requests = Weighs(&Counters::requests, 0.01);
    if (narrower && (!counted_ || requests)) {
      return Add(Cause::ACCESS_WIDTH,
                 "$slow moves its data in narrower loads and stores than $fast, and so needs more "
                 "of them.",
                 "load and store through a vector type such as float4, or an aligned struct");
    }
    if (!counted_) return;
    if (requests && theirs_.shared_requests() > 2 * ours_.shared_requests()) {
      return Add(Cause::LOCAL_MEMORY,
                 "$fast reuses data from its group's shared memory, where $slow goes to global "
                 "memory each time.",
                 "stage the data in shared memory, as $fast does");
    }
    const bool traffic = More(&Counters::l2_sectors) && !requests &&
                         (Fills(&Counters::l2_ns) ||
                          DramNs(ours_, device_) - DramNs(theirs_, device_) > 0.3 * gap_ns_);
    if (More(&Counters::sectors) &&
        SectorsPerRequest(ours_) > enough_ * SectorsPerRequest(theirs_)) {
      Add(Cause::ACCESS_PATTERN,
          "In $slow neighbouring threads touch distant addresses, so their loads and stores cannot "
          "be merged.",
          "let neighbouring threads along the first axis touch neighbouring elements",
          kThreadIndex);
    } else if (Weighs(&Counters::bank_conflicts, 0.05) && Fills(&Counters::l1_ns)) {
      Add(Cause::ACCESS_PATTERN,
          "In $slow the threads of a warp meet in the same banks of shared memory, and take turns.",
          "pad the shared array's rows by one element", kSharedMemory);
    } else if (traffic && !MoreAtomics() && !MoreStack()) {
      Add(Cause::ACCESS_PATTERN,
          "$slow touches memory in an order that its caches serve worse, so more data moves.",
          LaunchesDiffer(pair_) ? "give the groups of $slow the shape of those of $fast"
                                : "walk through the data in the order that $fast does",
          kThreadIndex);
    } else if (Weighs(&Counters::shared_requests, 0.02) &&
               ours_.shared_requests() > 2 * theirs_.shared_requests()) {
      Add(Cause::LOCAL_MEMORY,
          "$slow passes data through shared memory where $fast keeps it in registers.",
          "keep the values in variables, as $fast does", kSharedMemory);
    } else if (requests && More(&Counters::l2_sectors) && !MoreAtomics() && !MoreStack() &&
               !LaunchesDiffer(pair_)) {
      Add(Cause::ACCESS_PATTERN,
          "$slow goes to global memory more often than $fast for the same result.",
          "look for loads and stores that only $slow makes");
    }
  }

  // Whether the same threads are only grouped otherwise, and idle lanes, fewer groups at once and
  // idle multiprocessors together come to less than half of the gap.
  bool GroupsFallShort() const {
    const auto& [slow, fast] = pair_;
    const v1::Geometry& ours = slow.record().geometry();
    const v1::Geometry& theirs = fast.record().geometry();
    if (!counted_ || slow.kernel().occupancy() == 0 || ThreadCountsDiffer(pair_)) return false;
    const double cost = Warps(ours) / Warps(theirs) *
                        std::max(fast.kernel().occupancy() / slow.kernel().occupancy(), 1.0) *
                        Reach(theirs, device_) / Reach(ours, device_);
    return cost * cost < slow.seen.median_ns() / fast.seen.median_ns();
  }

  void Threads() {
    const v1::KernelEvidence& ours = pair_.slow.kernel();
    const v1::KernelEvidence& theirs = pair_.fast.kernel();
    if (LaunchesDiffer(pair_)) {
      Add(Cause::GEOMETRY, "", "divide the work of $slow among threads as $fast does");
      causes_.back().set_summary(DescribeLaunches(pair_) + ".");
    } else if (ours.has_occupancy() && enough_ * ours.occupancy() < theirs.occupancy()) {
      if (pair_.slow.resources().registers() > enough_ * pair_.fast.resources().registers()) {
        Add(Cause::REGISTERS,
            "$slow uses more registers than $fast, so fewer of its threads run at once.",
            "keep fewer values alive at once");
      } else {
        Add(Cause::LOCAL_MEMORY,
            "$slow takes more shared memory than $fast, so fewer of its groups run at once.",
            "make its shared arrays smaller", kSharedMemory);
      }
    }
  }

  // The instructions of which the slow one executes enough more to matter, in all or for a unit
  // that sets its pace. Null if there are none, or no counters.
  const char* Excess() const {
    const bool starved = DramNs(ours_, device_) > 0.7 * pair_.slow.seen.median_ns();
    if (!counted_ || starved) return nullptr;
    if (More(&Counters::instructions) ||
        (Fills(&Counters::issue_ns) && ours_.instructions() > 1.03 * theirs_.instructions()))
      return "instructions";
    const double busiest = std::max({ours_.issue_ns(), ours_.integer_ns(), ours_.double_ns(),
                                     ours_.special_ns(), ours_.l1_ns(), ours_.l2_ns()});
    for (const ArithmeticUnit& unit : kArithmeticUnits) {
      if (Fills(unit.busy_ns) && HasMoreToDo(unit, ours_, theirs_, busiest))
        return unit.instructions;
    }
    return nullptr;
  }

  void Instructions() {
    const char* const excess = Excess();
    if (counted_ && excess == nullptr) return;
    if (MoreInPtx(&Mix::wide_integers) &&
        !Find(pair_.slow.plan, Part::kAll, kWideInteger).empty() &&
        pair_.slow.InPtx(&Mix::wide_integers) > pair_.fast.InPtx(&Mix::wide_integers) + 2) {
      Add(Cause::INDEX_WIDTH, "$slow computes with 64-bit integers where $fast has 32 bits.",
          "use int or unsigned int for indices and sizes, also in the kernel's parameters",
          kWideInteger);
    }
    if (excess != nullptr) {
      Add(Cause::INSTRUCTION_COUNT,
          absl::StrCat("$slow executes more ", excess, " than $fast for the same result."),
          "look for work that only $slow does: explain --dump saves the code of both for a diff");
    }
  }

  static constexpr const char* kSharedMemory = R"(\b(__shared__|__local|local)\b)";
  static constexpr const char* kThreadIndex = R"(\b(threadIdx|get_(?:global|local)_id)\b)";

  const Pair& pair_;
  const v1::Device& device_;
  Counters ours_;
  Counters theirs_;
  bool counted_;
  double gap_ns_;
  double enough_;  // The ratio of two counts from which on it can account for the gap.
  std::vector<Cause> causes_;
};

}  // namespace

std::vector<Cause> Suspects(const Pair& pair, const v1::Device& device) {
  return Reading(pair, device).Suspects();
}

}  // namespace gpucmp
