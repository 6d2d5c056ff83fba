#pragma once

#include "absl/status/status.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Puts the job's probe, if it has one, into a plan that has its variants. InvalidArgument if they
// or the settings do not suit it.
absl::Status PlanProbe(const v1::Job& job, v1::Plan& plan);

}  // namespace gpucmp
