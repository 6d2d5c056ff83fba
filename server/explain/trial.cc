#include "server/explain/trial.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "common/text.h"

namespace gpucmp {
namespace {

constexpr int kSlow = 0;
constexpr int kFast = 1;
constexpr double kLeastPart = 0.1;

// Returns its index in `plans`.
int Enter(const Subject& subject, v1::VariantPlan plan, const std::string& tag,
          std::vector<v1::VariantPlan>& plans) {
  plan.mutable_outcome()->set_name(absl::StrCat(subject.plan.outcome().name(), "+", tag));
  // NVRTC has refused this source once, and would again.
  if (subject.seen.compiler().starts_with("nvcc") &&
      plan.program().compiler() == v1::CUDA_COMPILER_UNSPECIFIED)
    plan.mutable_program()->set_compiler(v1::NVCC);
  plans.push_back(std::move(plan));
  return static_cast<int>(plans.size()) - 1;
}

// One factor's part of a rerun.
class Judge {
 public:
  Judge(const Pair& pair, const Factor& factor, const std::vector<v1::VariantPlan>& plans,
        const v1::Result& rerun, const TimerTraits& traits)
      : pair_(pair), factor_(factor), plans_(plans), rerun_(rerun), traits_(traits) {}

  Trial operator()(int slow, int fast) const {
    Trial trial;
    trial.record.set_kind(factor_.kind);
    trial.record.set_change(ValidUtf8(factor_.fix));
    trial.record.set_ratio_before(Between(kSlow, kFast).value);
    if (factor_.control && fast != kFast && !Flaw(rerun_, fast).empty()) {
      trial.record.set_note(absl::StrCat("in ", pair_.fast.name, ", ", Flaw(rerun_, fast)));
      return trial;
    }
    // A control counts only where it does the same work and gains.
    if (factor_.control && (!Objection(fast).empty() || !Gains(kFast, fast))) fast = kFast;
    for (const int index : {kSlow, kFast, slow, fast}) {
      trial.record.set_note(Objection(index));
      if (!trial.record.note().empty()) return trial;
    }
    trial.left = Between(slow, fast);
    trial.record.set_ratio(trial.left.value);
    trial.after = {Changed(pair_.slow, slow), Changed(pair_.fast, fast)};
    if (!TookEffect(trial.after)) {
      trial.record.set_note("the change left most of the difference in the code");
      return trial;
    }
    trial.valid = true;
    if (!SameOutputs(slow) || !SameOutputs(fast))
      trial.record.set_note("it changes the outputs by more than their tolerance");
    if (factor_.control &&
        2 * std::log(Between(kFast, fast).value) > std::log(Between(kSlow, slow).value)) {
      if (fast != kFast) trial.record.set_note(pair_.fast.name + " gains from it too");
    } else if (Gains(kSlow, kFast) && Narrows(slow, fast)) {
      trial.closed = PartClosed(trial.record.ratio_before(), trial.record.ratio());
    }
    return trial;
  }

 private:
  Ratio Between(int one, int other) const {
    return RatioOf(rerun_.variants(one), rerun_.variants(other), traits_);
  }

  bool Gains(int before, int after) const {
    return Moves(Between(before, after), rerun_.variants(after).median_ns(), traits_);
  }

  bool Narrows(int slow, int fast) const {
    return Gains(kSlow, slow) || (!factor_.control && Gains(fast, kFast));
  }

  bool SameOutputs(int index) const {
    return Agree(rerun_, kSlow, index) || Agree(rerun_, kFast, index);
  }

  double Nans(int index) const {
    double nans = 0;
    for (const v1::Output& output : rerun_.variants(index).outputs()) nans += output.nans();
    return nans;
  }

  std::string Objection(int index) const {
    if (std::string flaw = Flaw(rerun_, index); !flaw.empty() || index <= kFast) return flaw;
    const bool precision =
        factor_.kind == v1::Cause::MATH_PRECISION || factor_.kind == v1::Cause::DOUBLE_PRECISION;
    if (!precision && !SameOutputs(index))
      return "it changes the outputs, so it is no longer the same work";
    if (!SameOutputs(index) && Nans(index) > std::max(Nans(kSlow), Nans(kFast)))
      return "it turns outputs into NaN";
    if (factor_.needs_outputs &&
        rerun_.comparisons(index - 1).outputs() == v1::Comparison::UNCHECKED)
      return "no output shows that it still does the same work";
    return "";
  }

  bool TookEffect(const Pair& after) const {
    if (!factor_.figure) return true;
    const double goal = factor_.figure(pair_.fast);
    return 2 * (factor_.figure(after.slow) - goal) <= factor_.figure(pair_.slow) - goal;
  }

  Subject Changed(const Subject& subject, int index) const {
    Subject changed = subject;
    if (index > kFast) {
      changed.plan = plans_[index];
      changed.seen = rerun_.variants(index);
      changed.seen.set_launch_overhead_ns(subject.seen.launch_overhead_ns());
    }
    return changed;
  }

  const Pair& pair_;
  const Factor& factor_;
  const std::vector<v1::VariantPlan>& plans_;
  const v1::Result& rerun_;
  const TimerTraits& traits_;
};

}  // namespace

double PartClosed(double before, double after) {
  const double part = before > 1 ? std::min((before - after) / (before - 1), 1.0) : 0;
  return part < kLeastPart ? 0 : part;
}

std::vector<Trial> Try(const Pair& pair, const std::vector<Factor>& factors, Lab& lab) {
  std::vector<Trial> trials;
  if (factors.empty()) return trials;
  std::vector<v1::VariantPlan> plans = {pair.slow.plan, pair.fast.plan};
  std::vector<std::pair<int, int>> places;
  for (const Factor& factor : factors) {
    const int slow = factor.slow ? Enter(pair.slow, *factor.slow, factor.tag, plans) : kSlow;
    places.emplace_back(slow,
                        factor.fast ? Enter(pair.fast, *factor.fast, factor.tag, plans) : kFast);
  }
  const v1::Result rerun = lab.Run(
      v1::Plan::RERUN, plans, "trying " + Plural(static_cast<double>(factors.size()), "change"));
  for (size_t index = 0; index < factors.size(); ++index)
    trials.push_back(Judge(pair, factors[index], plans, rerun, lab.traits())(places[index].first,
                                                                             places[index].second));
  return trials;
}

}  // namespace gpucmp
