#pragma once

#include <memory>
#include <vector>

#include "server/backend/backend.h"
#include "server/backend/cuda/driver.h"

namespace gpucmp {

// For the kernels of `backend`, whose context is the current one. It must not outlive `backend`.
std::unique_ptr<Profiler> MakeCudaProfiler(const CudaDriver& cu, CUdevice device,
                                           std::vector<v1::Toolkit> toolkits, Backend& backend);

}  // namespace gpucmp
