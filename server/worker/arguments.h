#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "server/backend/backend.h"

namespace gpucmp {

// Holds a launch against its compiled kernel: the arguments' number, kinds and types, and a
// required group size. The error is InvalidArgument and shows the kernel's signature.
absl::Status CheckLaunch(const v1::Stage& stage, const v1::KernelInfo& kernel);

// For each stage, the index of the one kernel of that name which its arguments fit. It also holds
// the symbols against what fills them. Errors are InvalidArgument.
absl::StatusOr<std::vector<int>> ChooseKernels(const v1::VariantPlan& plan, const Program& program);

}  // namespace gpucmp
