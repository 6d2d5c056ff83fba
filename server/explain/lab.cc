#include "server/explain/lab.h"

#include <algorithm>
#include <cmath>

#include "common/job/limits.h"
#include "common/plan.h"
#include "common/text.h"

namespace gpucmp {
namespace {

// Only what the reasoning reads.
v1::Result Digest(const v1::Result& rerun) {
  v1::Result digest;
  *digest.mutable_variants() = rerun.variants();
  *digest.mutable_comparisons() = rerun.comparisons();
  *digest.mutable_conditions() = rerun.conditions();
  *digest.mutable_elapsed() = rerun.elapsed();
  for (v1::VariantResult& variant : *digest.mutable_variants()) {
    variant.clear_samples_ns();
    variant.clear_blocks();
    variant.clear_build_log();
    variant.clear_cold();
    variant.set_message(Shorten(variant.message(), 2000));
    variant.mutable_evidence()->clear_ptx();
    variant.mutable_evidence()->clear_sass();
  }
  return digest;
}

}  // namespace

Ratio operator/(const Ratio& above, const Ratio& below) {
  const double value = above.value / below.value;
  return {value, value * std::hypot(above.error / above.value, below.error / below.value)};
}

Ratio RatioOf(const v1::VariantResult& one, const v1::VariantResult& other,
              const TimerTraits& traits) {
  const auto time = [&](const v1::VariantResult& variant) {
    return Ratio{std::max(variant.median_ns(), traits.resolution_ns), variant.error_ns()};
  };
  return time(one) / time(other);
}

// The best of several experiments is taken, so twice the interval is asked for.
bool Moves(const Ratio& ratio, double ns, const TimerTraits& traits) {
  const double least = std::max(0.01, traits.resolution_ns / std::max(ns, traits.resolution_ns));
  return ratio.value > traits.process_factor * (1 + std::max(2 * ratio.error / ratio.value, least));
}

std::string Flaw(const v1::Result& rerun, int variant) {
  const v1::VariantResult& one = rerun.variants(variant);
  if (one.status() != v1::VariantResult::OK) return "it did not run: " + OneLine(one.message());
  if (!one.findings().empty()) return OneLine(one.findings(0));
  if (rerun.conditions().state() != v1::Conditions::DISTURBED) return "";
  return "the rerun was disturbed: " + rerun.conditions().detail();
}

bool Agree(const v1::Result& result, int one, int other) {
  const auto like_first = [&](int index) {
    return index == 0 || result.comparisons(index - 1).outputs() != v1::Comparison::DIFFERENT;
  };
  return (like_first(one) && like_first(other)) ||
         std::ranges::equal(result.variants(one).outputs(), result.variants(other).outputs(), {},
                            &v1::Output::digest, &v1::Output::digest);
}

Lab::Lab(const v1::Plan& job, RunPlan run, v1::Result& result)
    : frame_(job), run_(run), result_(result), traits_(TraitsOf(job.device())) {
  frame_.clear_variants();
  v1::Settings& settings = *frame_.mutable_settings();
  settings.clear_send_outputs();
  settings.set_max_time_s(settings.max_time_s() / 4);
  // An experiment that never ends must not cost the whole time limit.
  double longest_ns = 0;
  for (const v1::VariantResult& variant : result.variants())
    longest_ns = std::max(longest_ns, variant.median_ns());
  if (std::ranges::all_of(job.variants(),
                          [](const v1::VariantPlan& plan) { return plan.setup().empty(); }))
    settings.set_timeout_s(std::min(settings.timeout_s(), 0.5 + 20e-9 * longest_ns));
}

v1::Result Lab::Run(v1::Plan::Purpose purpose, const std::vector<v1::VariantPlan>& variants,
                    const std::string& doing) {
  v1::Plan plan = frame_;
  plan.set_purpose(purpose);
  plan.mutable_variants()->Assign(variants.begin(), variants.end());
  absl::StatusOr<v1::Result> rerun = absl::CancelledError("cancelled");
  if (plan.ByteSizeLong() > limits::kWorkerMessageBytes - 64) {
    rerun = absl::ResourceExhaustedError("the job is too large to run again with its experiments");
  } else if (cancelled_.ok()) {
    rerun = run_(plan, doing);
  }
  if (absl::IsCancelled(rerun.status())) cancelled_ = rerun.status();
  if (!rerun.ok()) {
    RuleOutRest(plan, v1::VariantResult::UNAVAILABLE, ValidUtf8(rerun.status().message()));
    rerun = StartResult(plan);
    for (size_t index = 1; index < variants.size(); ++index) rerun->add_comparisons();
  }
  *result_.add_reruns() = Digest(*rerun);
  return *std::move(rerun);
}

}  // namespace gpucmp
