#pragma once

#include "absl/status/status.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Holds a launch against its compiled kernel: the arguments' number, kinds and types, and a
// required group size. The error is InvalidArgument and shows the kernel's signature.
absl::Status CheckLaunch(const v1::LaunchPlan& launch, const v1::KernelInfo& kernel);

}  // namespace gpucmp
