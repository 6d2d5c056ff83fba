#include "server/worker/measurement.h"

#include "absl/strings/str_cat.h"
#include "common/api.h"
#include "common/plan.h"
#include "common/stats/summary.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "common/units.h"
#include "server/backend/compiler_input.h"
#include "server/worker/arguments.h"
#include "server/worker/check.h"
#include "server/worker/costs.h"
#include "server/worker/reference.h"
#include "server/worker/sampler.h"

namespace gpucmp {
namespace {

using VariantResult = v1::VariantResult;

void RuleOutForBuild(const absl::Status& error, const v1::VariantPlan& plan,
                     VariantResult& result) {
  if (absl::IsInvalidArgument(error)) {
    result.set_build_log(std::string(error.message()));
    RuleOut(result, VariantResult::BUILD_FAILED,
            absl::StrCat(plan.program().source().name(), " does not compile:\n", error.message()));
  } else if (absl::IsNotFound(error)) {
    RuleOut(result, VariantResult::INVALID,
            absl::StrCat(plan.launches(0).kernel_place(), ": ", error.message()));
  } else {
    RuleOut(result, VariantResult::UNAVAILABLE, error.message());
  }
}

// Gives `variant` its program, or rules it out.
void Build(Variant& variant) {
  VariantResult& result = *variant.result;
  result.mutable_cold()->set_context_ns(variant.runtime->context_ns());
  const absl::StatusOr<ProgramCache::Found> found =
      variant.runtime->programs().Get(variant.plan->program());
  if (!found.ok()) return RuleOutForBuild(found.status(), *variant.plan, result);
  variant.program = found->loaded;
  const v1::ProgramImage& image = variant.program->program.image;
  *result.mutable_flags() = image.flags();
  result.set_build_log(image.log());
  result.mutable_cold()->set_build_ns(image.build_ns());
  result.mutable_cold()->set_build_origin(found->origin);
  for (const auto& [name, value] : variant.plan->program().defines()) {
    if (!Redefines(image.log(), name)) continue;
    return RuleOut(result, VariantResult::INVALID,
                   absl::StrCat(variant.plan->program().source().name(), ": the job defines ", name,
                                ", and so does the source or a -D option; remove one, or put the "
                                "source's under #ifndef"));
  }
  for (int index = 0; index < variant.plan->launches_size(); ++index) {
    const v1::LaunchPlan& launch = variant.plan->launches(index);
    const v1::KernelInfo& kernel = image.kernels(static_cast<int>(launch.kernel()));
    *result.mutable_launches(index)->mutable_resources() = kernel.resources();
    if (const absl::Status status = CheckLaunch(launch, kernel); !status.ok()) {
      return RuleOut(result, VariantResult::INVALID, status.message());
    }
  }
}

// One plan on its way to a result.
class Measurement {
 public:
  Measurement(const v1::Plan& plan, WarmDevice& device, const Announce& announce,
              v1::Result& result)
      : plan_(plan), device_(device), announce_(announce), result_(result) {}

  void Prepare() {
    for (int index = 0; index < plan_.variants_size(); ++index) {
      if (index > 0) result_.add_comparisons();
      VariantResult& result = *result_.mutable_variants(index);
      if (!Runnable(result)) continue;
      announce_(v1::Activity::STARTING, index, 0);
      const absl::StatusOr<Runtime*> runtime = device_.Get(result.api());
      if (!runtime.ok()) {
        RuleOut(
            result, VariantResult::UNAVAILABLE,
            absl::StrCat(ApiName(result.api()), " does not start: ", runtime.status().message()));
        continue;
      }
      announce_(v1::Activity::BUILDING, index, 0);
      Variant variant{
          .index = index,
          .plan = &plan_.variants(index),
          .result = &result,
          .runtime = *runtime,
          .pool = &pools_.try_emplace(result.api(), **runtime, plan_.device()).first->second,
          .program = nullptr};
      Build(variant);
      if (Runnable(result)) variants_.push_back(std::move(variant));
    }
  }

  absl::Status Check() {
    std::optional<Reference> reference;
    for (Variant& variant : variants_) {
      RETURN_IF_ERROR(RunOnce(variant));
      if (variant.result->status() != VariantResult::OK) continue;
      if (reference) {
        RETURN_IF_ERROR(
            reference->Compare(variant, *result_.mutable_comparisons(variant.index - 1)));
      } else if (variants_.size() > 1) {
        reference.emplace(variant);
      }
    }
    std::erase_if(variants_, [](const Variant& variant) {
      return variant.result->status() != VariantResult::OK;
    });
    return absl::OkStatus();
  }

  absl::Status Costs() {
    for (const Variant& variant : variants_) {
      announce_(v1::Activity::CHECKING, variant.index, 0);
      RETURN_IF_ERROR(MeasureCosts(variant));
    }
    return absl::OkStatus();
  }

  absl::Status Time() {
    if (variants_.empty()) {
      Summarize(result_);
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(Sample(variants_, device_.telemetry(), announce_, result_));
    for (const Variant& variant : variants_) {
      std::optional<double>& first = variant.program->first_launch_ns;
      if (!first) first = std::max(variant.checked_run_ns - variant.result->median_ns(), 0.0);
      variant.result->mutable_cold()->set_first_launch_ns(*first);
    }
    return absl::OkStatus();
  }

 private:
  // Leaves the variant OK or ruled out.
  absl::Status RunOnce(Variant& variant) {
    const int launches = variant.plan->launches_size();
    absl::Status status = RunChecked(variant, announce_);
    if (absl::IsInvalidArgument(status)) {
      RuleOut(*variant.result, VariantResult::INVALID,
              absl::StrCat(variant.plan->launches(0).group_place(), ": ", status.message()));
      return absl::OkStatus();
    }
    variant.result->set_status(VariantResult::OK);
    if (const double limit_ns = 1e9 * plan_.settings().timeout_s() * launches;
        variant.run_ns > limit_ns) {
      RuleOut(
          *variant.result, VariantResult::TIMED_OUT,
          absl::StrCat("the kernel took ", FormatDuration(variant.run_ns),
                       ", more than the limit of ", FormatDuration(limit_ns), "; raise --timeout"));
    }
    return status;
  }

  const v1::Plan& plan_;
  WarmDevice& device_;
  const Announce& announce_;
  v1::Result& result_;
  std::map<v1::Api, BufferPool> pools_;
  std::vector<Variant> variants_;
};

}  // namespace

absl::StatusOr<v1::Result> Measure(const v1::Plan& plan, WarmDevice& device,
                                   const Announce& announce) {
  const Stopwatch all;
  v1::Result result = StartResult(plan);
  v1::Elapsed& elapsed = *result.mutable_elapsed();
  {
    Stopwatch phase;
    Measurement measurement(plan, device, announce, result);
    measurement.Prepare();
    elapsed.set_prepare_ns(phase.Lap());
    RETURN_IF_ERROR(measurement.Check());
    elapsed.set_check_ns(phase.Lap());
    RETURN_IF_ERROR(measurement.Costs());
    elapsed.set_costs_ns(phase.Lap());
    RETURN_IF_ERROR(measurement.Time());
    elapsed.set_sampling_ns(phase.Lap());
  }
  // Freeing the job's buffers is the worker's time too.
  elapsed.set_worker_ns(all.Nanoseconds());
  return result;
}

}  // namespace gpucmp
