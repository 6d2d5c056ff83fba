#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "gpucmp/v1/worker.pb.h"
#include "server/backend/opencl/cl.h"

namespace gpucmp {

// The name, parameters and required group of a kernel built with -cl-kernel-arg-info.
absl::StatusOr<v1::KernelInfo> DescribeKernel(const cl::Kernel& kernel, const cl::Device& device);

// OpenCL reports a parameter's type as it was written, such as "real". This replaces each that
// stands for a built-in type, which costs one more build: `compile` builds the program with the
// given text appended. Where the compiler cannot tell, the types stay as they are.
void ResolveTypedefs(v1::ProgramImage& image, const cl::Device& device,
                     absl::FunctionRef<absl::StatusOr<cl::Program>(const std::string&)> compile);

}  // namespace gpucmp
