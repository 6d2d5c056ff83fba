#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// The job with each CUDA source that names no toolkit as a variant for each of `versions`.
absl::StatusOr<v1::Job> WithToolkits(v1::Job job, const std::vector<std::string>& versions);

// The device's toolkit for a version such as "12.4", or its first for one such as "12".
absl::StatusOr<v1::Toolkit> FindToolkit(const std::string& version, const v1::Device& device);

}  // namespace gpucmp
