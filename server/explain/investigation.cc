#include "server/explain/investigation.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/api.h"
#include "common/stats/verdict.h"
#include "common/text.h"
#include "common/units.h"
#include "server/explain/examination.h"
#include "server/explain/figures.h"
#include "server/explain/suspects.h"
#include "server/explain/trial.h"

namespace gpucmp {
namespace {

using Cause = v1::Cause;

constexpr int kMostRounds = 4;
// Of changes that close as much to within this, the first, which is the smallest, is taken.
constexpr double kTie = 0.05;

std::string Closes(const v1::Experiment& experiment) {
  return absl::StrCat(
      "With that changed, the gap goes from ", FormatRatio(experiment.ratio_before()), " to ",
      FormatRatio(experiment.ratio()), experiment.note().empty() ? "" : ", but ", experiment.note(),
      ".",
      experiment.ratio() < 0.9 ? " That gains more than the gap, so it may hide other causes."
                               : "");
}

// The best change is kept and the others are tried again on top of it, so that shares add up and a
// cause that another hides is still found.
class Investigation {
 public:
  Investigation(Pair pair, Lab& lab, v1::Comparison& comparison)
      : pair_(std::move(pair)),
        lab_(lab),
        comparison_(comparison),
        ratio_(RatioOf(pair_.slow.seen, pair_.fast.seen, lab.traits())) {}

  void Run() {
    for (int round = 0; round < kMostRounds && Open() && Experiment(); ++round) {
    }
    if (Open() && !applied_.empty()) Examine({&pair_.slow, &pair_.fast}, lab_);
    pair_.Focus();
    if (Open()) BlameRuntime();
    if (Open()) Conclude();
    std::ranges::stable_sort(causes_, std::greater(), &Ranked::first);
    for (Cause& cause : causes_ | std::views::values) {
      cause.set_summary(ValidUtf8(cause.summary()));
      cause.set_fix(ValidUtf8(cause.fix()));
      cause.set_evidence(ValidUtf8(absl::StripAsciiWhitespace(cause.evidence())));
      *comparison_.add_causes() = std::move(cause);
    }
  }

 private:
  using Ranked = std::pair<double, Cause>;

  // Whether what is left of the gap needs a cause. What lies within its own interval does not.
  bool Open() const {
    if (!lab_.cancelled().ok()) return false;
    const double least = lab_.traits().process_factor * (left_ >= 0.1 ? 1.03 : 1.1);
    const double sure = ratio_.value - ratio_.error;
    return causes_.empty() ||
           (sure > least && (sure - 1) * pair_.fast.seen.median_ns() > lab_.traits().resolution_ns);
  }

  void Add(Cause::Kind kind, const std::string& summary, const std::string& fix,
           const std::string& evidence) {
    Cause& cause = causes_.emplace_back(left_, Cause()).second;
    cause.set_kind(kind);
    cause.set_summary(summary);
    cause.set_fix(fix);
    cause.set_evidence(evidence);
  }

  // Of the cause that was added last.
  void Confirm(double closed, const Ratio& ratio) {
    auto& [rank, cause] = causes_.back();
    cause.set_confirmed(true);
    cause.set_share(rank = left_ * closed);
    left_ -= cause.share();
    ratio_ = ratio;
  }

  // Records the trials, and returns the index of the one to keep.
  std::optional<size_t> Best(const std::vector<Trial>& trials) {
    double most = 0;
    for (const Trial& trial : trials) {
      *comparison_.add_experiments() = trial.record;
      most = std::max(most, trial.closed);
    }
    if (most == 0) return std::nullopt;
    return std::ranges::find_if(trials,
                                [&](const Trial& trial) {
                                  return trial.closed > 0 && trial.closed >= most - kTie;
                                }) -
           trials.begin();
  }

  // Returns whether it has confirmed a cause.
  bool Experiment() {
    pair_.Focus();
    std::vector<Factor> factors;
    for (const auto add :
         {AddFlagFactors, AddLaunchFactors, AddCodeFactors, AddLoopFactors, AddCacheFactors})
      add(pair_, factors);
    std::erase_if(factors, [&](const Factor& factor) {
      return applied_.contains(factor.tag) || broken_.contains(factor.tag);
    });
    std::vector<Trial> trials = Try(pair_, factors, lab_);
    std::set<Cause::Kind> untested;
    for (size_t index = 0; index < trials.size(); ++index) {
      (trials[index].valid ? tested_ : untested).insert(factors[index].kind);
      if (!trials[index].record.has_ratio()) broken_.insert(factors[index].tag);
    }
    for (const Cause::Kind kind : untested) tested_.erase(kind);
    const std::optional<size_t> best = Best(trials);
    if (!best) return false;
    const Factor& factor = factors[*best];
    Trial& trial = trials[*best];
    Add(factor.kind, factor.summary, factor.fix,
        absl::StrCat(Closes(trial.record), " ", FiguresFor(factor.kind, pair_)));
    Confirm(trial.closed, trial.left);
    applied_.insert(factor.tag);
    pair_ = std::move(trial.after);
    return true;
  }

  // The ratio with one variant's code under the other's API, if it could run there.
  std::optional<Ratio> Crossed(const Subject& subject) const {
    const v1::Crossover& crossover = subject.seen.evidence().crossover();
    if (crossover.ratio() == 0 || pair_.slow.api() == pair_.fast.api()) return std::nullopt;
    // Its loads were rewritten for CUDA, so it is not the same code there.
    if (subject.seen.evidence().ptx().contains(".ptr .const")) return std::nullopt;
    const Ratio abroad{crossover.ratio(), crossover.ratio_error()};
    const Ratio gain = &subject == &pair_.slow ? Ratio() / abroad : abroad;
    // Moves() doubles the interval for a choice among several, and here is none.
    const bool moves = Moves({gain.value, gain.error / 2}, subject.seen.median_ns(), lab_.traits());
    return moves ? ratio_ / gain : ratio_;
  }

  // Each direction that could be tried must show it.
  void BlameRuntime() {
    const auto& [slow, fast] = pair_;
    // Where the host sets the pace, the gap itself differs from one loop to the next.
    if (slow.at_home && fast.at_home && WaitsForHost(slow.seen))
      ratio_ = std::ranges::min(ratio_, *slow.at_home / *fast.at_home, {}, &Ratio::value);
    Ratio ratio{0, 0};
    std::string evidence;
    for (const Subject* subject : {&slow, &fast}) {
      const std::optional<Ratio> crossed = Crossed(*subject);
      if (!crossed) continue;
      ratio = std::ranges::max(ratio, *crossed, {}, &Ratio::value);
      absl::StrAppend(&evidence, "Under ", ApiName(subject == &slow ? fast.api() : slow.api()),
                      ", the PTX of ", subject->name, " takes ",
                      FormatRatio(subject->seen.evidence().crossover().ratio()), " its time. ");
    }
    crossover_ = evidence;
    // Each driver lays out shared memory in its own way. That can slow the crossed code by what
    // has no part in this gap, and only the other direction would show it.
    const auto shares = [](const Subject& one) {
      return one.InPtx(&v1::InstructionMix::shared_accesses) > 0;
    };
    if (!(Crossed(slow) && Crossed(fast)) && (shares(slow) || shares(fast)) &&
        !WaitsForHost(slow.seen))
      return;
    const double closed = ratio.value == 0 ? 0 : PartClosed(ratio_.value, ratio.value);
    if (closed == 0) return;
    const bool many = LaunchCount(slow.seen) >= 8;
    Add(Cause::RUNTIME,
        absl::StrCat("The same code is slower under ", ApiName(slow.api()), " than under ",
                     ApiName(fast.api()),
                     many ? absl::StrCat(", whose driver spends less on each of the ",
                                         FormatCount(LaunchCount(slow.seen)), " launches.")
                          : ": the gap lies in the driver and its assembler, not in the source."),
        many ? "do more work in each launch, or join kernels"
             : "nothing in the source; try another version of the driver or the toolkit",
        evidence);
    Confirm(closed, ratio);
  }

  // A difference that was taken away to no effect is not a cause. Other experiments reach only some
  // forms of their kind.
  bool Refuted(const Cause& cause) const {
    // The crossover has closed all that it can.
    if (cause.kind() == Cause::RUNTIME)
      return std::ranges::contains(causes_, Cause::RUNTIME,
                                   [](const Ranked& one) { return one.second.kind(); });
    return tested_.contains(cause.kind()) &&
           (cause.kind() == Cause::GEOMETRY || cause.kind() == Cause::MATH_PRECISION ||
            cause.kind() == Cause::INDEX_WIDTH);
  }

  void Conclude() {
    std::vector<Cause> suspects = Suspects(pair_, lab_.device());
    std::erase_if(suspects, [&](const Cause& cause) { return Refuted(cause); });
    const std::vector<Factor> factors = BlindFactors(pair_);
    const std::vector<Trial> trials = Try(pair_, factors, lab_);
    const std::optional<size_t> best = Best(trials);
    // The gap has moved while the launches stayed as they were.
    std::erase_if(suspects, [&](const Cause& cause) {
      return best && (cause.kind() == Cause::GEOMETRY || cause.kind() == Cause::RUNTIME);
    });
    // Nearly every other cause brings more instructions with it. That tells the kind only where
    // the one change is all that sets the two programs apart.
    const bool all = factors.size() == 1 && pair_.has_one_source();
    if (all && suspects.size() > 1 && suspects.back().kind() == Cause::INSTRUCTION_COUNT)
      suspects.pop_back();
    Cause& cause =
        causes_.emplace_back(left_, suspects.empty() ? Unexplained() : suspects[0]).second;
    if (!best) return;
    const Trial& trial = trials[*best];
    cause.set_summary(
        absl::StrCat(suspects.empty() ? "" : cause.summary() + " ", factors[*best].summary));
    cause.set_fix(factors[*best].fix);
    cause.set_evidence(absl::StrCat(Closes(trial.record), " ", cause.evidence()));
    // The experiment proves the fix. It proves a kind only where the evidence allows no other.
    if (suspects.size() != 1 || (!all && cause.kind() != Cause::INSTRUCTION_COUNT)) return;
    Confirm(trial.closed, trial.left);
    if (Open()) causes_.emplace_back(left_, Unexplained());
  }

  Cause Unexplained() const {
    Cause cause;
    cause.set_kind(Cause::UNEXPLAINED);
    cause.set_share(left_);
    cause.set_summary(absl::StrCat(
        causes_.empty() ? "No" : "For the remaining " + FormatRatio(ratio_.value) + ", no",
        " difference that gpucmp can find or test accounts for the gap."));
    if (pair_.has_ptx()) cause.set_fix("compare their code, which explain --dump saves");
    cause.set_evidence(absl::StrCat(crossover_, FiguresFor(Cause::UNEXPLAINED, pair_)));
    return cause;
  }

  Pair pair_;
  Lab& lab_;
  v1::Comparison& comparison_;
  Ratio ratio_;      // With all that is confirmed changed.
  double left_ = 1;  // The share of the first gap that this is.
  std::vector<Ranked> causes_;
  std::set<std::string> applied_;  // Tags of factors.
  std::set<std::string> broken_;
  std::set<Cause::Kind> tested_;
  std::string crossover_;  // What it has shown.
};

}  // namespace

void Investigate(Pair pair, Lab& lab, v1::Comparison& comparison) {
  Investigation(std::move(pair), lab, comparison).Run();
}

}  // namespace gpucmp
