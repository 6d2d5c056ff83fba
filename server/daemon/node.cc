#include "server/daemon/node.h"

#include <future>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "common/text.h"
#include "common/version.h"
#include "server/daemon/builtins.h"
#include "server/daemon/device_selection.h"
#include "server/daemon/planner/planner.h"

namespace gpucmp {
namespace {

// What all results of one request have in common.
v1::Result Record(const v1::Job& job, const std::string& host) {
  v1::Result record;
  record.set_job(job.name());
  record.set_host(host);
  *record.mutable_definition() = job;
  for (const auto& [name, value] : WorkerEnvironment())
    (*record.mutable_environment())[name] = ValidUtf8(value);
  record.set_gpucmp_version(Version());
  record.set_started(absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()));
  return record;
}

}  // namespace

absl::StatusOr<v1::Inventory> Node::Inventory(const Caller& caller) {
  const absl::MutexLock lock(&mutex_);
  if (inventory_) return *inventory_;
  caller.progress("starting the drivers");
  ASSIGN_OR_RETURN(std::unique_ptr<WorkerProcess> worker, WorkerProcess::Start());
  v1::WorkerRequest request;
  request.set_discover(true);
  worker->Send(request);
  const absl::StatusOr<v1::WorkerResponse> response = worker->Receive(kWorkerPatienceS, caller);
  if (!response.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("the worker ", response.status().message(),
                     " while starting the drivers; run ", ValidUtf8(WorkerProgram().string()),
                     " to see whether it loads, and try nvidia-smi and clinfo"));
  }
  v1::Inventory inventory = response->inventory();
  inventory.set_host(host_);
  inventory.set_gpucmp_version(Version());
  if (!inventory.devices().empty() && inventory.unusable_gpu().empty()) inventory_ = inventory;
  spare_ = std::move(worker);
  return inventory;
}

absl::Status Node::Benchmark(const v1::BenchmarkRequest& request, const Caller& caller,
                             const Emit& emit) {
  const Stopwatch stopwatch;
  ASSIGN_OR_RETURN(const v1::Job job,
                   request.has_job() ? request.job() : LoadBuiltin(request.builtin()));
  ASSIGN_OR_RETURN(const v1::Inventory inventory, Inventory(caller));
  ASSIGN_OR_RETURN(const std::vector<v1::Device> devices,
                   SelectDevices(inventory, request.device(), request.every_gpu()));
  std::vector<v1::Plan> plans;
  for (const v1::Device& device : devices) {
    ASSIGN_OR_RETURN(
        plans.emplace_back(),
        PlanJob(job, {request.set().begin(), request.set().end()}, request.settings(), device));
  }

  const v1::Result record = Record(job, host_);
  const auto run = [&](const v1::Plan& plan) {
    absl::StatusOr<v1::Result> result = RunnerOf(plan.device()).Run(plan, caller);
    v1::BenchmarkResponse response;
    if (result.ok()) {
      result->MergeFrom(record);
      result->mutable_elapsed()->set_daemon_ns(stopwatch.Nanoseconds());
      *response.mutable_result() = *std::move(result);
    } else {
      v1::Failure& failure = *response.mutable_failure();
      failure.set_job(job.name());
      failure.set_kind(v1::Failure::INCOMPLETE);
      failure.set_message(
          ValidUtf8(absl::StrCat(plan.device().name(), ": ", result.status().message())));
    }
    emit(response);
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < plans.size(); ++i) {
    others.push_back(std::async(std::launch::async, run, std::cref(plans[i])));
  }
  run(plans[0]);
  return absl::OkStatus();
}

DeviceRunner& Node::RunnerOf(const v1::Device& device) {
  const absl::MutexLock lock(&mutex_);
  return runners_.try_emplace(device.uuid(), std::move(spare_)).first->second;
}

}  // namespace gpucmp
