#pragma once

#include "absl/status/statusor.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// The result of `plan`, from what a worker claims it to be. A worker may have been taken over by
// the job that it ran. So only readings are taken from it, their shape is checked, and all that
// follows from them is computed anew. DataLoss if they do not fit the plan.
absl::StatusOr<v1::Result> Vet(const v1::Plan& plan, v1::Result claimed);

}  // namespace gpucmp
