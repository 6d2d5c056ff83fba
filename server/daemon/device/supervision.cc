#include "server/daemon/device/supervision.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/api.h"
#include "common/plan.h"
#include "common/stats/stopping.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"
#include "server/daemon/device/vetting.h"

namespace gpucmp {
namespace {

using Activity = v1::Activity;
using VariantResult = v1::VariantResult;

absl::Status FailedToStart(WorkerProcess& worker, absl::string_view how) {
  const std::string disk = worker.folder().CheckDisk();
  return absl::UnavailableError(!disk.empty() ? disk
                                              : absl::StrCat("the worker ", Shorten(how, 1000),
                                                             " while starting the drivers"));
}

// How a worker failed that did not give the answer which was due.
std::string Failure(const absl::StatusOr<v1::WorkerResponse>& response) {
  if (!response.ok()) return std::string(response.status().message());
  return response->has_fault() ? absl::StrCat("failed (", response->fault().message(), ")")
                               : "answered out of turn";
}

uint64_t MostBufferBytes(const v1::Plan& plan) {
  double bytes = 0;
  for (const v1::VariantPlan& variant : plan.variants()) {
    for (const v1::BufferPlan& buffer : variant.buffers())
      bytes += kMostHomes * NeededBytes(buffer);
  }
  return static_cast<uint64_t>(std::min(bytes, static_cast<double>(plan.memory_cap_bytes())));
}

class Supervisor {
 public:
  Supervisor(WorkerProcess& worker, v1::Plan& plan, Cargo& cargo, const Policy& policy,
             const Stopwatch& turn, const Caller& caller)
      : worker_(worker),
        plan_(plan),
        cargo_(cargo),
        policy_(policy),
        turn_(turn),
        caller_(caller),
        outputs_(plan, policy.cache_folder) {}

  absl::StatusOr<std::optional<v1::Result>> Run() {
    const bool fresh = !worker_.has_answered();
    absl::StatusOr<v1::WorkerResponse> response = Follow();
    if (response.ok() && response->has_result()) {
      absl::StatusOr<v1::Result> result = Vet(plan_, std::move(*response->mutable_result()));
      if (result.ok()) return Accept(*std::move(result));
      response = result.status();
    }
    if (absl::IsCancelled(response.status()) || absl::IsAborted(response.status()))
      return response.status();
    if (absl::IsOutOfRange(response.status())) {
      RuleOutRest(plan_, VariantResult::TIMED_OUT, response.status().message());
    } else if (suspect_ != nullptr) {
      Blame(response);
    } else if (fresh) {
      // One that is not fresh has died while it was idle, which is no fault of this job.
      return FailedToStart(worker_, Failure(response));
    }
    return std::nullopt;
  }

 private:
  // The first answer that is neither an activity nor an output.
  absl::StatusOr<v1::WorkerResponse> Follow() {
    const KeepWaiting watch = [this] { return Watch(); };
    for (const auto& [hash, file] : cargo_.files)
      RETURN_IF_ERROR(worker_.Attach(hash, *file, watch));
    v1::WorkerRequest request;
    *request.mutable_plan() = plan_;
    RETURN_IF_ERROR(worker_.Send(request, watch));
    for (std::string told;;) {
      ASSIGN_OR_RETURN(v1::WorkerResponse response, worker_.Receive(watch));
      if (response.has_output()) {
        RETURN_IF_ERROR(outputs_.Add(response.output()));
        continue;
      }
      if (!response.has_activity()) return response;
      const int index = response.activity().variant();
      if (index < 0 || index >= plan_.variants_size() ||
          !Runnable(plan_.variants(index).outcome()) ||
          response.activity().launches() >
              (kMostSamplesInBlock + 1U) * LaunchesInRun(plan_.variants(index))) {
        return absl::DataLossError("announced work that it was not given");
      }
      activity_ = response.activity();
      step_.Lap();
      suspect_ = plan_.mutable_variants(index)->mutable_outcome();
      if (const std::string text = Doing(); text != told && !plan_.has_cached_start())
        caller_.progress(told = text);
    }
  }

  absl::Status Watch() {
    if (caller_.gone()) return absl::CancelledError("cancelled");
    if (turn_.Seconds() > policy_.job_time_s) {
      return absl::OutOfRangeError(absl::StrCat("the job has had the device for the ",
                                                FormatSeconds(policy_.job_time_s),
                                                " that this daemon allows (--job-time)"));
    }
    if (step_.Seconds() > std::min(StepLimit(), LongestStep()))
      return absl::DeadlineExceededError("did not answer");
    if (since_weighed_.Seconds() < 0.04) return absl::OkStatus();
    since_weighed_.Lap();
    // On a CPU, and on a GPU that shares the host's memory, the buffers are the worker's too.
    const bool buffers = !building() || plan_.in_turn();
    if (worker_.MemoryBytes() <=
        policy_.worker_memory_bytes + (buffers ? MostBufferBytes(plan_) : 0)) {
      return absl::OkStatus();
    }
    return absl::ResourceExhaustedError(absl::StrCat(
        "took more than ", FormatBytes(static_cast<double>(policy_.worker_memory_bytes)),
        " of the host's memory (the daemon's --worker-memory)"));
  }

  // Beside its launches a step fills and inspects buffers, and PoCL compiles in a first launch.
  double StepLimit() const {
    if (building()) return plan_.settings().build_timeout_s();
    return launching() ? plan_.settings().timeout_s() * activity_.launches() + 1 : kWorkerPatienceS;
  }

  // So that a variant that hangs leaves the others time.
  double LongestStep() const { return policy_.job_time_s / 2; }

  bool building() const { return activity_.phase() == Activity::BUILDING; }
  bool launching() const { return activity_.launches() > 0; }

  std::string Doing() const {
    switch (activity_.phase()) {
      case Activity::STARTING:
        return absl::StrCat("starting ", ApiName(suspect_->api()));
      case Activity::BUILDING:
        return absl::StrCat("building ", suspect_->name());
      case Activity::CHECKING:
        return absl::StrCat("checking ", suspect_->name());
      default:
        return "measuring";
    }
  }

  // A variant that did not build may have failed for a full disk alone.
  std::optional<v1::Result> Accept(v1::Result result) {
    bool again = false;
    for (int index = 0; index < result.variants_size(); ++index) {
      VariantResult& planned = *plan_.mutable_variants(index)->mutable_outcome();
      const VariantResult::Status status = result.variants(index).status();
      if (Runnable(planned) &&
          (status == VariantResult::BUILD_FAILED || status == VariantResult::UNAVAILABLE)) {
        again |= BlameDisk(planned);
      }
    }
    if (again) return std::nullopt;
    if (plan_.settings().send_outputs()) cargo_.outputs = std::move(outputs_);
    return result;
  }

  bool BlameDisk(VariantResult& variant) {
    const std::string disk = worker_.folder().CheckDisk();
    if (!disk.empty()) RuleOut(variant, VariantResult::UNAVAILABLE, disk);
    return !disk.empty();
  }

  // Rules out the variant during whose activity the worker failed.
  void Blame(const absl::StatusOr<v1::WorkerResponse>& response) {
    const auto rule_out = [&](VariantResult::Status status, const auto&... words) {
      RuleOut(*suspect_, status, Shorten(absl::StrCat(words...), 4000));
    };
    const bool silent = absl::IsDeadlineExceeded(response.status());
    if (silent && LongestStep() < StepLimit()) {
      return rule_out(VariantResult::TIMED_OUT, Doing(), " did not end within ",
                      FormatSeconds(LongestStep()),
                      ", half of what this daemon gives a job (--job-time)");
    }
    if (silent && building()) {
      return rule_out(VariantResult::TIMED_OUT, "the compiler did not end within ",
                      FormatSeconds(StepLimit()),
                      "; look for macros or templates that multiply, or raise --build-timeout");
    }
    if (silent && launching()) {
      return rule_out(VariantResult::TIMED_OUT, "the kernel did not end within ",
                      FormatDuration(1e9 * plan_.settings().timeout_s()),
                      "; look for an endless loop, make the job smaller, or raise --timeout");
    }
    if (absl::IsResourceExhausted(response.status())) {
      return rule_out(VariantResult::FAULTED, building() ? "the compiler " : "the worker ",
                      Failure(response),
                      building() ? "; look for macros, templates or arrays that multiply" : "");
    }
    if (BlameDisk(*suspect_)) return;
    if (response.ok() && response->has_fault()) {
      const bool unavailable = response->fault().status() == VariantResult::UNAVAILABLE;
      return rule_out(unavailable ? VariantResult::UNAVAILABLE : VariantResult::FAULTED,
                      response->fault().message());
    }
    rule_out(silent                                    ? VariantResult::TIMED_OUT
             : activity_.phase() == Activity::STARTING ? VariantResult::UNAVAILABLE
                                                       : VariantResult::FAULTED,
             "the worker ", Failure(response), " while ", Doing(),
             launching() ? "; on a CPU device a kernel that leaves its buffers does that"
                         : "; run gpucmp doctor");
  }

  WorkerProcess& worker_;
  v1::Plan& plan_;
  Cargo& cargo_;
  const Policy& policy_;
  const Stopwatch& turn_;
  const Caller& caller_;
  Spool outputs_;
  Activity activity_;
  VariantResult* suspect_ = nullptr;  // Whose activity it is.
  Stopwatch step_;
  Stopwatch since_weighed_;
};

}  // namespace

absl::StatusOr<v1::WorkerResponse> Ask(WorkerProcess& worker, const v1::WorkerRequest& request,
                                       const Caller& caller) {
  const Stopwatch stopwatch;
  const KeepWaiting watch = [&] {
    if (caller.gone()) return absl::CancelledError("cancelled");
    return stopwatch.Seconds() > kWorkerPatienceS ? absl::DeadlineExceededError("did not answer")
                                                  : absl::OkStatus();
  };
  const absl::Status sent = worker.Send(request, watch);
  absl::StatusOr<v1::WorkerResponse> response = sent.ok() ? worker.Receive(watch) : sent;
  if (absl::IsCancelled(response.status()) ||
      (response.ok() &&
       (request.has_probe() ? response->has_surroundings() : response->has_discovery()))) {
    return response;
  }
  return FailedToStart(worker, Failure(response));
}

absl::StatusOr<std::optional<v1::Result>> Supervise(WorkerProcess& worker, v1::Plan& plan,
                                                    Cargo& cargo, const Policy& policy,
                                                    const Stopwatch& turn, const Caller& caller) {
  return Supervisor(worker, plan, cargo, policy, turn, caller).Run();
}

}  // namespace gpucmp
