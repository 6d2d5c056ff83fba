#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "gpucmp/v1/worker.pb.h"
#include "server/daemon/device/caller.h"

namespace gpucmp {

// Runs a plan in a worker that has never run before, and never will again.
using RunFresh = absl::FunctionRef<absl::StatusOr<v1::Result>(v1::Plan&)>;

// Adds starts to the sound variants of `result`, which `plan` gave. A variant whose start fails
// gets a note instead. Cancelled once the caller is gone.
absl::Status AddFreshStarts(const v1::Plan& plan, RunFresh run, const Caller& caller,
                            v1::Result& result);

}  // namespace gpucmp
