#pragma once

#include <memory>

#include "gpucmp/v1/worker.pb.h"
#include "server/backend/backend.h"
#include "server/backend/cuda/driver.h"

namespace gpucmp {

struct CudaKernel final : Kernel {
  std::shared_ptr<CUmod_st> module;
  CUfunction function = nullptr;
  int max_group_size = 0;
  uint32_t shared_bytes = 0;  // Without the dynamic part.
};

// Loads the image's code into the current context; the driver compiles PTX for it. The image of a
// cubin from the user, which has no kernels yet, gets them from the driver. Fails as
// Backend::Build() does.
absl::StatusOr<std::shared_ptr<CUmod_st>> LoadModule(const CudaDriver& cu,
                                                     const v1::ProgramSource& source,
                                                     const std::string& architecture,
                                                     v1::ProgramImage& image);

// The image's machine code. The driver makes it where the image holds PTX.
absl::StatusOr<std::string> CubinOf(const CudaDriver& cu, const v1::ProgramSource& source,
                                    const v1::ProgramImage& image);

}  // namespace gpucmp
