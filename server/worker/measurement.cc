#include "server/worker/measurement.h"

#include <deque>

#include "absl/strings/str_cat.h"
#include "common/api.h"
#include "common/lack_of_memory.h"
#include "common/plan.h"
#include "common/stats/summary.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "common/units.h"
#include "server/worker/build.h"
#include "server/worker/costs.h"
#include "server/worker/evidence.h"
#include "server/worker/probes.h"
#include "server/worker/reference.h"
#include "server/worker/sampler.h"
#include "server/worker/shares.h"

namespace gpucmp {
namespace {

using VariantResult = v1::VariantResult;

// Each compiler takes a few hundred megabytes of the worker's allowance.
constexpr size_t kBuildsAtOnce = 6;

// One plan on its way to a result.
class Measurement {
 public:
  Measurement(const v1::Plan& plan, HostData& host, WarmDevice& device, const Announce& announce,
              const Deliver& deliver, v1::Result& result)
      : plan_(plan),
        host_(host),
        device_(device),
        announce_(announce),
        deliver_(deliver),
        result_(result),
        budget_(plan.memory_cap_bytes()) {
    for (int index = 0; index < plan.variants_size(); ++index) {
      if (index > 0) result.add_comparisons();
      if (!Runnable(result.variants(index))) continue;
      Variant& variant = variants_.emplace_back();
      variant.index = index;
      variant.plan = &plan.variants(index);
      variant.result = result.mutable_variants(index);
    }
  }

  absl::Status Interleaved() {
    v1::Elapsed& elapsed = *result_.mutable_elapsed();
    Stopwatch phase;
    PrepareAll();
    elapsed.set_prepare_ns(phase.Lap());
    for (Variant& variant : variants_) RETURN_IF_ERROR(Check(variant));
    EndChecks();
    elapsed.set_check_ns(phase.Lap());
    for (const Variant& variant : variants_) RETURN_IF_ERROR(Costs(variant));
    elapsed.set_costs_ns(phase.Lap());
    if (variants_.empty()) return absl::OkStatus();
    for (Variant& variant : variants_) RETURN_IF_ERROR(AttachProbe(plan_.probe(), variant));
    RETURN_IF_ERROR(Sample(variants_, device_.telemetry(), announce_, result_));
    RETURN_IF_ERROR(AfterSampling(variants_));
    elapsed.set_sampling_ns(phase.Lap());
    return absl::OkStatus();
  }

  // For a GPU that allows one context.
  absl::Status InTurn() {
    Stopwatch phase;
    for (Variant& variant : variants_) {
      RETURN_IF_ERROR(KeepOnly(variant.result->api()));
      Prepare(variant);
      RETURN_IF_ERROR(Check(variant));
      if (variant.result->status() == VariantResult::OK) RETURN_IF_ERROR(Costs(variant));
    }
    EndChecks();
    result_.mutable_elapsed()->set_check_ns(phase.Lap());
    // The API whose context is open goes first. The stopping rule sees only those that are OK.
    const std::span<Variant> second = std::ranges::stable_partition(
        variants_, [&](const Variant& variant) { return variant.result->api() == open_; });
    const std::span<Variant> first = std::span(variants_).first(variants_.size() - second.size());
    result_.mutable_conditions()->set_in_turn(!first.empty() && !second.empty());
    for (Variant& variant : second) variant.result->clear_status();
    RETURN_IF_ERROR(TakeTurn(first));
    RETURN_IF_ERROR(TakeTurn(second));
    result_.mutable_elapsed()->set_sampling_ns(phase.Lap());
    return absl::OkStatus();
  }

  absl::Status ProfileOnly() {
    PrepareAll();
    return Profile(variants_, plan_, announce_);
  }

 private:
  absl::Status Attach(Variant& variant) {
    const v1::Api api = variant.result->api();
    announce_(v1::Activity::STARTING, variant.index, 0);
    const absl::StatusOr<Runtime*> runtime = device_.Get(api);
    if (!runtime.ok()) {
      return absl::UnavailableError(
          absl::StrCat(ApiName(api), " does not start: ", WithMemoryAdvice(runtime.status())));
    }
    variant.runtime = *runtime;
    variant.pool =
        &pools_.try_emplace(api, **runtime, plan_.device(), budget_, host_).first->second;
    announce_(v1::Activity::BUILDING, variant.index, 0);
    return absl::OkStatus();
  }

  void Prepare(Variant& variant) {
    if (const absl::Status status = Attach(variant); !status.ok())
      return RuleOut(*variant.result, VariantResult::UNAVAILABLE, status.message());
    Build(variant);
  }

  // A job's own programs are built one by one, because their builds are timed.
  void PrepareAll() {
    std::deque<std::future<void>> ahead;
    size_t started = 0;
    for (Variant& variant : variants_) {
      while (plan_.purpose() == v1::Plan::RERUN && started < variants_.size() &&
             ahead.size() < kBuildsAtOnce) {
        Variant& next = variants_[started++];
        ahead.push_back(Attach(next).ok()
                            ? next.runtime->programs().CompileAhead(next.plan->program())
                            : std::future<void>());
      }
      if (!ahead.empty()) {
        announce_(v1::Activity::BUILDING, variant.index, 0);
        ahead.pop_front();  // This waits for it.
      }
      Prepare(variant);
    }
  }

  // Leaves the variant OK or ruled out.
  absl::Status Check(Variant& variant) {
    if (!Runnable(*variant.result)) return absl::OkStatus();
    const absl::Status status = RunChecked(variant, announce_);
    if (absl::IsInvalidArgument(status)) {
      RuleOut(*variant.result, VariantResult::INVALID, status.message());
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(status);
    if (const double limit_ns = 1e9 * plan_.settings().timeout_s();
        variant.longest_launch_ns > limit_ns) {
      RuleOut(
          *variant.result, VariantResult::TIMED_OUT,
          absl::StrCat("the kernel took ", FormatDuration(variant.longest_launch_ns),
                       ", more than the limit of ", FormatDuration(limit_ns), "; raise --timeout"));
      return absl::OkStatus();
    }
    variant.result->set_status(VariantResult::OK);
    RETURN_IF_ERROR(CheckExpected(variant, host_));
    if (plan_.settings().send_outputs()) RETURN_IF_ERROR(DeliverOutputs(variant, deliver_));
    if (reference_)
      return reference_->Compare(variant, *result_.mutable_comparisons(variant.index - 1));
    if (&variant != &variants_.back()) reference_.emplace(variant);
    return absl::OkStatus();
  }

  void EndChecks() {
    reference_.reset();
    std::erase_if(variants_, [](const Variant& variant) {
      return variant.result->status() != VariantResult::OK;
    });
    if (variants_.empty()) Summarize(result_);
  }

  absl::Status Costs(const Variant& variant) {
    if (plan_.purpose() == v1::Plan::RERUN) return absl::OkStatus();
    announce_(v1::Activity::CHECKING, variant.index, 0);
    return MeasureCosts(variant);
  }

  absl::Status AfterSampling(std::span<const Variant> variants) const {
    for (const Variant& variant : variants) {
      if (variant.probe) continue;
      RETURN_IF_ERROR(MeasureShares(variant, plan_.settings().cache(), announce_));
      double own_ns = 0;
      for (const v1::LaunchRecord& stage : variant.result->launches()) {
        if (!stage.setup())
          own_ns +=
              variant.result->median_ns() * (stage.has_share() ? stage.share() : 1) / stage.count();
      }
      std::optional<double>& first = variant.program->first_launch_ns;
      if (!first) first = std::max(variant.first_launches_ns - own_ns, 0.0);
      variant.result->mutable_cold()->set_first_launch_ns(*first);
      if (!plan_.settings().explain()) continue;
      announce_(v1::Activity::CHECKING, variant.index, 0);
      AddCode(variant, plan_);
      if (plan_.purpose() != v1::Plan::RERUN) RETURN_IF_ERROR(AddPlainTimes(variant, announce_));
    }
    return absl::OkStatus();
  }

  // Destroys any other API's context, and first all that lives in it.
  absl::Status KeepOnly(v1::Api api) {
    if (std::exchange(open_, api) == api) return absl::OkStatus();
    if (reference_) RETURN_IF_ERROR(reference_->MoveToHost());
    for (Variant& variant : variants_) {
      variant.program.reset();
      variant.probe = nullptr;
    }
    pools_.clear();
    device_.Close();
    return absl::OkStatus();
  }

  // Samples the checked variants of one API.
  absl::Status TakeTurn(std::span<Variant> variants) {
    if (variants.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(KeepOnly(variants[0].result->api()));
    for (Variant& variant : variants) {
      variant.result->set_status(VariantResult::OK);
      RETURN_IF_ERROR(Attach(variant));
      ASSIGN_OR_RETURN(const auto found, variant.runtime->programs().Get(variant.plan->program()));
      variant.program = found.loaded;
      // The first launch in the new context is slow, and must not be a sample.
      ASSIGN_OR_RETURN(const Binding binding, Bind(variant));
      announce_(v1::Activity::CHECKING, variant.index, LaunchesInRun(*variant.plan));
      RETURN_IF_ERROR(Ready(variant, binding, binding.fill));
      RETURN_IF_ERROR(variant.runtime->Run(binding.pipeline.run));
      RETURN_IF_ERROR(AttachProbe(plan_.probe(), variant));
    }
    const auto sample = result_.rounds().empty() ? Sample : CatchUp;
    RETURN_IF_ERROR(sample(variants, device_.telemetry(), announce_, result_));
    return AfterSampling(variants);
  }

  const v1::Plan& plan_;
  HostData& host_;
  WarmDevice& device_;
  const Announce& announce_;
  const Deliver& deliver_;
  v1::Result& result_;
  MemoryBudget budget_;  // Before all buffers.
  std::map<v1::Api, BufferPool> pools_;
  std::vector<Variant> variants_;
  std::optional<Reference> reference_;
  v1::Api open_ = v1::API_UNSPECIFIED;  // The one API with a context, when they take turns.
};

}  // namespace

absl::StatusOr<v1::Result> Measure(const v1::Plan& plan, HostData& host, WarmDevice& device,
                                   const Announce& announce, const Deliver& deliver) {
  const Stopwatch all;
  v1::Result result = StartResult(plan);
  {
    Measurement measurement(plan, host, device, announce, deliver, result);
    RETURN_IF_ERROR(Profiles(plan)   ? measurement.ProfileOnly()
                    : plan.in_turn() ? measurement.InTurn()
                                     : measurement.Interleaved());
    if (plan.purpose() == v1::Plan::PURPOSE_UNSPECIFIED)
      *result.mutable_state() = ReadState(plan.device().uuid());
  }
  // Freeing the job's buffers is the worker's time too.
  result.mutable_elapsed()->set_worker_ns(all.Nanoseconds());
  return result;
}

}  // namespace gpucmp
