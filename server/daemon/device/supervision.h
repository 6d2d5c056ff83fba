// The daemon's side of one exchange with a worker, which may crash, hang or lie.
#pragma once

#include <optional>

#include "server/daemon/device/caller.h"
#include "server/daemon/device/cargo.h"
#include "server/daemon/device/policy.h"
#include "server/daemon/device/worker_process.h"

namespace gpucmp {

// The answer to a request that runs nothing of a job's. Cancelled once the caller is gone.
absl::StatusOr<v1::WorkerResponse> Ask(WorkerProcess& worker, const v1::WorkerRequest& request,
                                       const Caller& caller);

// Runs the plan. `turn` has run since the job got its device. With a result, `cargo` has its
// outputs.
//
// With no result, the worker must be retired and the plan run again in another: whichever variant
// was at fault has been ruled out in it. After an error the worker must be retired too.
absl::StatusOr<std::optional<v1::Result>> Supervise(WorkerProcess& worker, v1::Plan& plan,
                                                    Cargo& cargo, const Policy& policy,
                                                    const Stopwatch& turn, const Caller& caller);

}  // namespace gpucmp
