// Khronos's C++ header, held to OpenCL 1.2, which every driver has.
#pragma once

#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include "absl/status/status.h"

namespace gpucmp {

// OK, or an error that names `what` failed and how.
absl::Status CheckCl(cl_int code, absl::string_view what);

bool HasExtension(const cl::Device& device, absl::string_view name);

}  // namespace gpucmp
