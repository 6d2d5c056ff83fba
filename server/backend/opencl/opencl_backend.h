#pragma once

#include "server/backend/backend.h"
#include "server/backend/opencl/cl.h"

namespace gpucmp {

absl::StatusOr<std::unique_ptr<Backend>> OpenOpenCl(const cl::Device& device);

}  // namespace gpucmp
