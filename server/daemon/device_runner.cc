#include "server/daemon/device_runner.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/api.h"
#include "common/plan.h"
#include "common/stats/summary.h"
#include "common/status_macros.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using Activity = v1::Activity;
using VariantResult = v1::VariantResult;

// Beside its launches a step fills and inspects buffers, and PoCL compiles in a first launch.
double Limit(const v1::Plan& plan, const Activity& activity) {
  if (activity.launches() == 0) return kWorkerPatienceS;
  return plan.settings().timeout_s() * activity.launches() + 1;
}

std::string Describe(const Activity& activity, const VariantResult& variant) {
  switch (activity.phase()) {
    case Activity::STARTING:
      return absl::StrCat("starting ", ApiName(variant.api()));
    case Activity::BUILDING:
      return absl::StrCat("building ", variant.name());
    case Activity::CHECKING:
      return absl::StrCat("checking ", variant.name());
    default:
      return "measuring";
  }
}

// Rules out the variant during whose `activity` the worker died or fell silent.
void Blame(const absl::Status& error, const Activity& activity, const v1::Settings& settings,
           VariantResult& variant) {
  const bool silent = absl::IsDeadlineExceeded(error);
  if (silent && activity.launches() > 0) {
    return RuleOut(
        variant, VariantResult::TIMED_OUT,
        absl::StrCat("the kernel did not end within ", FormatDuration(1e9 * settings.timeout_s()),
                     "; look for an endless loop, or raise --timeout"));
  }
  const bool in_kernel = activity.launches() > 0;
  RuleOut(variant,
          silent                                   ? VariantResult::TIMED_OUT
          : activity.phase() == Activity::STARTING ? VariantResult::UNAVAILABLE
                                                   : VariantResult::FAULTED,
          absl::StrCat("the worker ", error.message(), " while ", Describe(activity, variant),
                       in_kernel ? "; on a CPU device a kernel that leaves its buffers does that"
                                 : "; run gpucmp doctor"));
}

}  // namespace

absl::StatusOr<v1::Result> DeviceRunner::Run(v1::Plan plan, const Caller& caller) {
  absl::StatusOr<v1::Result> result;
  RETURN_IF_ERROR(queue_.InTurn(caller, [&] {
    result = RunUntilDone(plan, caller);
    return result.status();
  }));
  return result;
}

absl::StatusOr<v1::Result> DeviceRunner::RunUntilDone(v1::Plan& plan, const Caller& caller) {
  while (std::ranges::any_of(plan.variants(), Runnable, &v1::VariantPlan::outcome)) {
    absl::StatusOr<std::optional<v1::Result>> result = Attempt(plan, caller);
    if (result.ok() && result->has_value()) return **std::move(result);
    worker_.reset();
    RETURN_IF_ERROR(result.status());
  }
  v1::Result result = StartResult(plan);
  Summarize(result);
  return result;
}

absl::StatusOr<std::optional<v1::Result>> DeviceRunner::Attempt(v1::Plan& plan,
                                                                const Caller& caller) {
  const bool fresh = worker_ == nullptr;
  if (fresh) {
    caller.progress("starting the drivers");
    ASSIGN_OR_RETURN(worker_, WorkerProcess::Start());
  }
  v1::WorkerRequest request;
  *request.mutable_plan() = plan;
  worker_->Send(request);

  Activity activity;
  VariantResult* suspect = nullptr;
  std::string told;
  absl::StatusOr<v1::WorkerResponse> response;
  while ((response = worker_->Receive(Limit(plan, activity), caller)).ok() &&
         response->has_activity()) {
    activity = response->activity();
    if (activity.variant() < 0 || activity.variant() >= plan.variants_size() ||
        !Runnable(plan.variants(activity.variant()).outcome())) {
      return absl::InternalError("the worker announced a variant that it was not given");
    }
    suspect = plan.mutable_variants(activity.variant())->mutable_outcome();
    if (const std::string text = Describe(activity, *suspect); text != told)
      caller.progress(told = text);
  }
  if (response.ok() && response->has_result()) return std::move(*response->mutable_result());
  if (absl::IsCancelled(response.status())) return response.status();
  if (suspect == nullptr) {
    // A worker that died while it was idle is no fault of this job.
    if (!fresh) return std::nullopt;
    return absl::UnavailableError(absl::StrCat("the worker ", response.status().message(),
                                               " while starting the drivers; run gpucmp doctor"));
  }
  if (response.ok()) {
    const bool unavailable = response->fault().status() == VariantResult::UNAVAILABLE;
    RuleOut(*suspect, unavailable ? VariantResult::UNAVAILABLE : VariantResult::FAULTED,
            response->fault().message());
  } else {
    Blame(response.status(), activity, plan.settings(), *suspect);
  }
  return std::nullopt;
}

}  // namespace gpucmp
