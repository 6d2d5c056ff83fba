#include "server/daemon/survey.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/api.h"
#include "common/files.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "server/daemon/device/supervision.h"

namespace gpucmp {
namespace {

absl::StatusOr<v1::Discovery> Discover(WorkerPool& pool, const WorkerSpec& spec,
                                       const Caller& caller) {
  ASSIGN_OR_RETURN(WorkerProcess * worker, pool.Get(spec));
  v1::WorkerRequest request;
  request.set_discover(true);
  absl::StatusOr<v1::WorkerResponse> response = Ask(*worker, request, caller);
  if (response.ok()) return std::move(*response->mutable_discovery());
  pool.Retire(worker);
  return response.status();
}

int CountApis(const absl::StatusOr<v1::Discovery>& discovery, v1::ApiSupport::State state) {
  if (!discovery.ok()) return 0;
  ptrdiff_t count = 0;
  for (const v1::Device& device : discovery->inventory().devices())
    count += std::ranges::count(device.apis(), state, &v1::ApiSupport::state);
  return static_cast<int>(count);
}

bool Flawless(const absl::StatusOr<v1::Discovery>& discovery) {
  return CountApis(discovery, v1::ApiSupport::READY) > 0 &&
         CountApis(discovery, v1::ApiSupport::BROKEN) == 0 &&
         discovery->inventory().unusable_gpu().empty();
}

// After a boot NVIDIA's driver makes its device nodes at first use, through a setuid program that
// no confined process can run. A worker without the sandbox, which is given no job, does that, and
// shows whether the sandbox is what keeps a driver from working.
absl::StatusOr<v1::Discovery> DiscoverWithHelp(WorkerPool& pool, const WorkerSpec& spec,
                                               const Caller& caller) {
  absl::StatusOr<v1::Discovery> confined = Discover(pool, spec, caller);
  if (!spec.confined || Flawless(confined) || caller.gone() || pool.stuck_pid() != 0)
    return confined;
  pool.Keep(0);
  const int unconfined =
      CountApis(Discover(pool, {kBuiltinTenant, "", false}, caller), v1::ApiSupport::READY);
  pool.Keep(0);
  if (unconfined <= CountApis(confined, v1::ApiSupport::READY)) return confined;
  confined = Discover(pool, spec, caller);
  if (unconfined <= CountApis(confined, v1::ApiSupport::READY)) return confined;
  return absl::FailedPreconditionError(
      "a driver or toolkit works only outside of the workers' sandbox; name its folder in "
      "GPUCMP_SANDBOX_READ (see docs/security.md)");
}

// Replaces NVIDIA's devices with those that each partition's own worker finds.
absl::Status AddPartitions(WorkerPool& pool, WorkerSpec spec, const v1::Discovery& discovery,
                           const Caller& caller, Survey& survey) {
  for (const std::string& uuid : discovery.partitions()) {
    spec.partition = uuid;
    RETURN_IF_ERROR(pool.Get(spec).status());
  }
  auto& devices = *survey.inventory.mutable_devices();
  devices.Clear();
  for (const std::string& uuid : discovery.partitions()) {
    spec.partition = uuid;
    ASSIGN_OR_RETURN(const v1::Discovery own, Discover(pool, spec, caller));
    for (const v1::Device& device : own.inventory().devices()) {
      if (device.uuid() == uuid && survey.partitions.insert(uuid).second) *devices.Add() = device;
    }
  }
  if (!devices.empty()) survey.inventory.clear_unusable_gpu();
  for (const v1::Device& device : discovery.inventory().devices()) {
    if (survey.partitions.empty() ||
        SupportFor(device, v1::CUDA).state() == v1::ApiSupport::NOT_APPLICABLE) {
      *devices.Add() = device;
    }
  }
  for (int index = 0; index < devices.size(); ++index) devices[index].set_index(index);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Survey> SurveyHost(WorkerPool& pool, const std::string& tenant, const Policy& policy,
                                  const Caller& caller) {
  // A worker looks for devices only as it starts.
  pool.Keep(0);
  if (pool.stuck_pid() != 0) {
    return absl::FailedPreconditionError(
        absl::StrCat("worker ", pool.stuck_pid(), " hangs in a driver and cannot be killed; look ",
                     "for errors in dmesg, and reset the GPU or restart the host"));
  }
  caller.progress("starting the drivers");
  const WorkerSpec spec{tenant, "", policy.no_sandbox.empty()};
  const absl::StatusOr<v1::Discovery> discovery = DiscoverWithHelp(pool, spec, caller);
  if (absl::IsUnavailable(discovery.status())) {
    return absl::FailedPreconditionError(
        absl::StrCat(discovery.status().message(), "; see whether ",
                     ValidUtf8(WorkerProgram().string()), " loads, and try nvidia-smi and clinfo"));
  }
  RETURN_IF_ERROR(discovery.status());
  Survey survey{discovery->inventory(), {}};
  if (discovery->partitions().empty()) return survey;
  const absl::Status status = AddPartitions(pool, spec, *discovery, caller, survey);
  pool.Keep(0);
  if (!status.ok()) return absl::FailedPreconditionError(status.message());
  return survey;
}

}  // namespace gpucmp
