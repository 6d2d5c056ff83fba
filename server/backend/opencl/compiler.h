#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gpucmp/v1/worker.pb.h"
#include "server/backend/opencl/cl.h"

namespace gpucmp {

struct OpenClProgram {
  v1::ProgramImage image;
  std::vector<cl::Kernel> kernels;
};

// Backend::Build() for OpenCL.
absl::StatusOr<OpenClProgram> BuildOpenCl(const cl::Context& context, const cl::Device& device,
                                          const v1::ProgramSource& source,
                                          const v1::ProgramImage* earlier);

}  // namespace gpucmp
