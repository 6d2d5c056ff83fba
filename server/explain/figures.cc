#include "server/explain/figures.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/launch_text.h"
#include "common/units.h"
#include "server/explain/bound.h"

namespace gpucmp {
namespace {

using Cause = v1::Cause;
using Counters = v1::Counters;
using Mix = v1::InstructionMix;

class Figures {
 public:
  explicit Figures(const Pair& pair) : pair_(pair) {}

  Figures& Add(bool known, absl::string_view what,
               absl::FunctionRef<std::string(const Subject&)> show) {
    if (!known || show(pair_.slow) == show(pair_.fast)) return *this;
    parts_.push_back(absl::StrCat(what, " ", show(pair_.slow), " against ", show(pair_.fast)));
    return *this;
  }

  Figures& Counted(const char* what, double (Counters::*count)() const) {
    return Add(counted(), what, [&](const Subject& one) {
      return FormatCount((one.seen.evidence().counters().*count)());
    });
  }

  Figures& InPtx(const char* what, uint32_t (Mix::*count)() const) {
    return Add(pair_.has_ptx(), what,
               [&](const Subject& one) { return FormatCount(one.InPtx(count)); });
  }

  Figures& Needs(const char* what, uint32_t (v1::Resources::*amount)() const) {
    return Add(true, what,
               [&](const Subject& one) { return FormatCount((one.resources().*amount)()); });
  }

  Figures& Occupancy() {
    return Add(pair_.slow.kernel().has_occupancy() && pair_.fast.kernel().has_occupancy(),
               "occupancy", [](const Subject& one) {
                 return absl::StrFormat("%.0f%%", 100 * one.kernel().occupancy());
               });
  }

  Figures& Widths() {
    return Add(pair_.has_ptx(), "loads in PTX",
               [](const Subject& one) { return FormatWidths(one.kernel().ptx().loads()); })
        .Add(pair_.has_ptx(), "stores",
             [](const Subject& one) { return FormatWidths(one.kernel().ptx().stores()); });
  }

  Figures& Sectors() {
    const auto sectors = [](const Subject& one) {
      return SectorsPerRequest(one.seen.evidence().counters());
    };
    const bool apart =
        std::abs(sectors(pair_.slow) - sectors(pair_.fast)) > 0.05 * sectors(pair_.fast);
    return Add(counted() && apart, "sectors per request",
               [&](const Subject& one) { return absl::StrFormat("%.1f", sectors(one)); });
  }

  Figures& Hits() {
    return Add(counted(), "L1 hits", [](const Subject& one) {
      return absl::StrFormat("%.0f%%", one.seen.evidence().counters().l1_hit_percent());
    });
  }

  Figures& BusyUnits() {
    const Counters& ours = pair_.slow.seen.evidence().counters();
    const Counters& theirs = pair_.fast.seen.evidence().counters();
    for (const ArithmeticUnit& unit : kArithmeticUnits) {
      Add(counted() && HasMoreToDo(unit, ours, theirs, ours.issue_ns()),
          absl::StrCat("work for the ", unit.name, " units"), [&](const Subject& one) {
            return FormatDuration((one.seen.evidence().counters().*unit.busy_ns)());
          });
    }
    return *this;
  }

  Figures& Instructions() { return Counted("instructions executed", &Counters::instructions); }

  std::string Text() const {
    if (parts_.empty()) return "";
    return absl::StrCat(pair_.slow.name, " against ", pair_.fast.name, ": ",
                        absl::StrJoin(parts_, "; "), ".");
  }

 private:
  bool counted() const {
    return pair_.slow.seen.evidence().has_counters() && pair_.fast.seen.evidence().has_counters();
  }

  const Pair& pair_;
  std::vector<std::string> parts_;
};

}  // namespace

std::string FiguresFor(Cause::Kind kind, const Pair& pair) {
  Figures figures(pair);
  switch (kind) {
    case Cause::GEOMETRY:
      return figures.Occupancy().Text();
    case Cause::MATH_PRECISION:
      return figures.InPtx("exact divisions and roots in PTX", &Mix::exact_maths)
          .Instructions()
          .Text();
    case Cause::DOUBLE_PRECISION:
      return figures.InPtx("double-precision instructions in PTX", &Mix::doubles)
          .Counted("executed", &Counters::double_instructions)
          .Text();
    case Cause::REGISTERS:
      return figures.Needs("registers", &v1::Resources::registers)
          .Needs("bytes spilled", &v1::Resources::spill_store_bytes)
          .Occupancy()
          .Text();
    case Cause::LOCAL_MEMORY:
      return figures.Needs("bytes of stack", &v1::Resources::stack_bytes)
          .Counted("stack requests", &Counters::stack_requests)
          .Counted("shared requests", &Counters::shared_requests)
          .Counted("global requests", &Counters::requests)
          .Text();
    case Cause::INDEX_WIDTH:
      return figures.InPtx("64-bit integer instructions in PTX", &Mix::wide_integers)
          .Instructions()
          .Text();
    case Cause::ACCESS_WIDTH:
      return figures.Widths().Counted("requests", &Counters::requests).Text();
    case Cause::ACCESS_PATTERN:
      return figures.Sectors()
          .Hits()
          .Counted("L2 sectors", &Counters::l2_sectors)
          .Counted("bank conflicts", &Counters::bank_conflicts)
          .Text();
    case Cause::ATOMICS:
      return figures.InPtx("atomics in PTX", &Mix::atomics)
          .Counted("atomic requests", &Counters::atomics)
          .Text();
    case Cause::INSTRUCTION_COUNT:
      return figures.Instructions().BusyUnits().Text();
    case Cause::UNEXPLAINED:
      return figures.Instructions()
          .Sectors()
          .Needs("registers", &v1::Resources::registers)
          .Occupancy()
          .Text();
    default:
      return figures.Instructions().Text();
  }
}

}  // namespace gpucmp
