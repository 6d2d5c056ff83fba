#pragma once

#include <vector>

#include "server/backend/backend.h"

namespace gpucmp {

// CUDA's devices, or why it has none: NotFound where the driver works and shows none.
absl::StatusOr<std::vector<FoundDevice>> FindCudaDevices();

}  // namespace gpucmp
