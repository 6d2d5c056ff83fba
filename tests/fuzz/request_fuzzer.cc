// Any request, also one that no job file gives, must give a plan or an error, and one audit line.
#include <algorithm>

#include "common/device_selection.h"
#include "common/job/builtins.h"
#include "common/status_macros.h"
#include "server/daemon/audit.h"
#include "server/daemon/planner/planner.h"
#include "server/daemon/request_check.h"
#include "server/daemon/unknown_fields.h"
#include "tests/common/job/from_text.h"
#include "tests/fuzz/planning.h"

namespace gpucmp {
namespace {

// The input is merged into a sound job and its variant, so that it gets past the first checks.
v1::Job Completed(v1::Job input) {
  static const auto* const start = new v1::Job(JobFromText(kSoundJob).value());
  v1::Job job = *start;
  if (!input.variants().empty()) {
    job.mutable_variants(0)->MergeFrom(input.variants(0));
    input.mutable_variants()->DeleteSubrange(0, 1);
  }
  job.MergeFrom(input);
  return job;
}

absl::StatusOr<v1::Plan> Validate(const v1::BenchmarkRequest& request) {
  RETURN_IF_ERROR(CheckRequest(request, {}, {}));
  ASSIGN_OR_RETURN(const v1::Job job, request.has_builtin() ? LoadBuiltin(request.builtin())
                                                            : Completed(request.job()));
  v1::Inventory inventory;
  *inventory.add_devices() = FuzzDevice();
  const auto devices = SelectDevices(inventory, request.device(), request.every_gpu());
  if (devices.ok() && devices->size() != 1) std::abort();
  return PlanJob(job, {request.set().begin(), request.set().end()}, request.settings(),
                 FuzzDevice());
}

}  // namespace
}  // namespace gpucmp

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const google::protobuf::LogSilencer quiet;
  gpucmp::v1::BenchmarkRequest request;
  if (!request.ParseFromArray(data, static_cast<int>(size))) return 0;
  const std::string line = gpucmp::LogLine("job", gpucmp::DescribeJob(request));
  if (std::count(line.begin(), line.end(), '\n') != 1) std::abort();
  if (!gpucmp::FindUnknownField(request) && !gpucmp::IsSound(gpucmp::Validate(request)))
    std::abort();
  return 0;
}
