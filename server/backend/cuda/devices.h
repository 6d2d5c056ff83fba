#pragma once

#include <vector>

#include "server/backend/backend.h"

namespace gpucmp {

// CUDA's devices, or why it has none: NotFound where the driver works and shows none.
absl::StatusOr<std::vector<FoundDevice>> FindCudaDevices();

// The image of a CUDA source, for its kernels' signatures, on a host that cannot run it.
absl::StatusOr<v1::ProgramImage> CompileWithoutGpu(const v1::ProgramSource& source);

}  // namespace gpucmp
