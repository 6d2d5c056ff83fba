#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// One source, and what its compiler has said of it.
struct Listing {
  std::string name;  // The variant's.
  std::string path;  // From the job file.
  v1::Api api = v1::API_UNSPECIFIED;
  std::string code;  // As CodeOf() gives it.
  std::vector<v1::KernelInfo> kernels;
  std::string remark;  // What has been guessed of its kernels.
};

// Has a daemon list the kernels of a job.
using AskCompilers = absl::FunctionRef<absl::StatusOr<v1::Result>(const v1::Job&)>;

// Gives each listing the code and the kernels of its variant in `job`. `wanted` is empty for all
// kernels, or has a name for each source, or one that some source must have.
absl::Status ListKernels(const v1::Job& job, const std::vector<std::string>& wanted,
                         AskCompilers ask, std::vector<Listing>& listings);

}  // namespace gpucmp
