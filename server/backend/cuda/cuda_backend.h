#pragma once

#include "server/backend/backend.h"
#include "server/backend/cuda/driver.h"

namespace gpucmp {

// Makes the device's primary context current on this thread.
absl::StatusOr<std::unique_ptr<Backend>> OpenCuda(const CudaDriver& cu, CUdevice device,
                                                  std::vector<v1::Toolkit> toolkits,
                                                  std::string architecture);

}  // namespace gpucmp
