#include "server/explain/explain.h"

#include <map>

#include "server/explain/examination.h"
#include "server/explain/investigation.h"

namespace gpucmp {
namespace {

// Variants that do unequal work have no verdict, but their times can still be far apart.
bool IsSlower(const Subject& one, const Subject& other, v1::Comparison::Verdict verdict,
              v1::Comparison::Verdict sign, const TimerTraits& traits) {
  return verdict == sign ||
         (verdict == v1::Comparison::NOT_COMPARABLE &&
          Moves(RatioOf(one.seen, other.seen, traits), other.seen.median_ns(), traits));
}

}  // namespace

absl::Status Explain(const v1::Plan& plan, RunPlan run, v1::Result& result) {
  Lab lab(plan, run, result);
  std::map<std::string, Subject> subjects;
  std::vector<Subject*> sound;
  for (int index = 0; index < result.variants_size(); ++index) {
    const v1::VariantResult& variant = result.variants(index);
    if (!Flaw(result, index).empty()) continue;
    sound.push_back(&(subjects[variant.name()] = {variant.name(), plan.variants(index), variant}));
  }
  Examine(sound, lab);
  for (v1::Comparison& comparison : *result.mutable_comparisons()) {
    if (!subjects.contains(comparison.baseline()) || !subjects.contains(comparison.variant()))
      continue;
    const Subject& baseline = subjects[comparison.baseline()];
    const Subject& variant = subjects[comparison.variant()];
    if (IsSlower(variant, baseline, comparison.verdict(), v1::Comparison::SLOWER, lab.traits())) {
      Investigate({variant, baseline}, lab, comparison);
    } else if (IsSlower(baseline, variant, comparison.verdict(), v1::Comparison::FASTER,
                        lab.traits())) {
      Investigate({baseline, variant}, lab, comparison);
    }
  }
  for (v1::VariantResult& variant : *result.mutable_variants()) {
    if (subjects.contains(variant.name()))
      *variant.mutable_evidence() = subjects[variant.name()].seen.evidence();
    if (variant.has_evidence() && !plan.settings().send_code())
      variant.mutable_evidence()->clear_ptx();
  }
  return lab.cancelled();
}

}  // namespace gpucmp
