#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Makes code for a GPU of `architecture`, such as "sm_90", from source or PTX. It needs neither a
// GPU nor a driver, and fails as Backend::Build() does.
absl::StatusOr<v1::ProgramImage> CompileCuda(const std::vector<v1::Toolkit>& toolkits,
                                             v1::ProgramSource source,
                                             const std::string& architecture);

// Adds each of `entries` that `name` can mean to the image.
absl::Status AddKernels(const v1::ProgramSource& source, const std::string& name,
                        const std::vector<v1::KernelInfo>& entries, v1::ProgramImage& image);

}  // namespace gpucmp
