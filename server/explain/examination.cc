#include "server/explain/examination.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/str_cat.h"
#include "common/api.h"
#include "common/units.h"
#include "server/explain/bound.h"
#include "server/explain/crossing.h"

namespace gpucmp {
namespace {

// A crossed kernel whose time is further off is not the same kernel to the hardware.
constexpr double kFaithful = 0.1;

// A subject, and the plan by which CUDA runs its code.
using Specimen = std::pair<Subject*, v1::VariantPlan>;

v1::Evidence& EvidenceOf(Subject* subject) { return *subject->seen.mutable_evidence(); }

// A variant's time over the first one's, if their comparison has a ratio. That goes round by round,
// so the host's drift cancels, which scatters the times of launch-bound pipelines by 20%.
std::optional<Ratio> OverFirst(const v1::Result& rerun, int index) {
  if (index == 0) return Ratio();
  const v1::Comparison& comparison = rerun.comparisons(index - 1);
  if (!comparison.has_ratio()) return std::nullopt;
  return Ratio{comparison.ratio(),
               comparison.ratio() * std::log(comparison.ratio_high() / comparison.ratio_low()) / 2};
}

void Judge(const v1::Result& rerun, int home, int abroad, const TimerTraits& traits,
           v1::Crossover& crossover) {
  crossover.set_obstacle(Flaw(rerun, abroad));
  if (crossover.obstacle().empty()) crossover.set_obstacle(Flaw(rerun, home));
  if (crossover.obstacle().empty() && !Agree(rerun, home, abroad))
    crossover.set_obstacle("its outputs differ under the other API");
  if (!crossover.obstacle().empty()) return;
  const std::optional<Ratio> there = OverFirst(rerun, abroad);
  const std::optional<Ratio> here = OverFirst(rerun, home);
  const Ratio ratio = there && here ? *there / *here
                                    : RatioOf(rerun.variants(abroad), rerun.variants(home), traits);
  crossover.set_ratio(ratio.value);
  crossover.set_ratio_error(ratio.error);
  crossover.set_faithful(std::abs(ratio.value - 1) * rerun.variants(home).median_ns() <=
                         kFaithful * rerun.variants(home).median_ns() + 2 * traits.resolution_ns);
}

// Returns the OpenCL subjects whose code runs faithfully under CUDA.
std::vector<Specimen> CrossOver(const std::vector<Subject*>& subjects, Lab& lab) {
  const bool mixed = std::ranges::contains(subjects, v1::OPENCL, &Subject::api);
  std::vector<Subject*> crossing;
  std::vector<v1::VariantPlan> plans;
  for (Subject* subject : mixed ? subjects : std::vector<Subject*>()) {
    absl::StatusOr<v1::VariantPlan> crossed = Cross(*subject);
    subject->at_home.reset();
    EvidenceOf(subject).clear_crossover();
    EvidenceOf(subject).mutable_crossover()->set_obstacle(std::string(crossed.status().message()));
    if (!crossed.ok()) continue;
    crossing.push_back(subject);
    plans.insert(plans.end(), {subject->plan, *std::move(crossed)});
  }
  std::vector<Specimen> specimens;
  if (plans.empty()) return specimens;
  const v1::Result rerun =
      lab.Run(v1::Plan::RERUN, plans, "running each API's code under the other");
  int home = 0;
  for (Subject* subject : crossing) {
    v1::Crossover& crossover = *EvidenceOf(subject).mutable_crossover();
    Judge(rerun, home, home + 1, lab.traits(), crossover);
    if (crossover.ratio() > 0) subject->at_home = OverFirst(rerun, home);
    if (crossover.faithful() && subject->api() == v1::OPENCL)
      specimens.emplace_back(subject, plans[home + 1]);
    home += 2;
  }
  return specimens;
}

// Returns the specimens that were lost on the way.
std::vector<Specimen> Profile(const std::vector<Specimen>& specimens, v1::Plan::Purpose purpose,
                              Lab& lab) {
  std::vector<Specimen> lost;
  if (specimens.empty()) return lost;
  const bool counting = purpose == v1::Plan::COUNT;
  const v1::Result profile = lab.Run(purpose, {std::from_range, specimens | std::views::values},
                                     counting ? "reading counters" : "disassembling");
  for (size_t index = 0; index < specimens.size(); ++index) {
    v1::Evidence& evidence = EvidenceOf(specimens[index].first);
    const v1::VariantResult& variant = profile.variants(static_cast<int>(index));
    const v1::Evidence& found = variant.evidence();
    if (variant.status() != v1::VariantResult::SKIPPED ||
        found.kernels_size() != evidence.kernels_size()) {
      evidence.add_missing(absl::StrCat(counting ? "counters: " : "SASS: ", variant.message()));
      lost.push_back(specimens[index]);
      continue;
    }
    for (int kernel = 0; kernel < found.kernels_size(); ++kernel) {
      v1::KernelEvidence added = found.kernels(kernel);
      added.clear_ptx();
      evidence.mutable_kernels(kernel)->MergeFrom(added);
    }
    if (found.has_counters()) *evidence.mutable_counters() = found.counters();
    evidence.set_sass(found.sass());
    evidence.mutable_missing()->MergeFrom(found.missing());
  }
  return lost;
}

void Forget(v1::Evidence& evidence) {
  evidence.clear_counters();
  for (v1::KernelEvidence& kernel : *evidence.mutable_kernels()) kernel.clear_sass();
}

}  // namespace

void Examine(const std::vector<Subject*>& subjects, Lab& lab) {
  const bool nvidia = SupportFor(lab.device(), v1::CUDA).state() == v1::ApiSupport::READY;
  std::vector<Specimen> specimens = nvidia ? CrossOver(subjects, lab) : std::vector<Specimen>();
  for (Subject* subject : subjects) {
    v1::Evidence& evidence = EvidenceOf(subject);
    Forget(evidence);
    const v1::Crossover& crossover = evidence.crossover();
    if (subject->api() == v1::CUDA) {
      specimens.emplace_back(subject, subject->plan);
    } else if (!nvidia) {
      evidence.add_missing(absl::StrCat(evidence.ptx().empty() ? "PTX, " : "",
                                        "SASS and counters: they take an NVIDIA GPU and CUDA"));
    } else if (!crossover.faithful()) {
      evidence.add_missing(
          absl::StrCat("SASS and counters: they come from running its PTX under CUDA, but ",
                       crossover.obstacle().empty()
                           ? "there it takes " + FormatRatio(crossover.ratio()) + " the time"
                           : crossover.obstacle()));
    }
  }
  // CUPTI can take its process with it.
  Profile(Profile(specimens, v1::Plan::COUNT, lab), v1::Plan::DISASSEMBLE, lab);
  for (Subject* subject : subjects)
    EvidenceOf(subject).set_bound(BoundOf(subject->seen, lab.device()));
}

}  // namespace gpucmp
