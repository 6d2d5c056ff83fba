#pragma once

#include "absl/status/status.h"
#include "gpucmp/v1/job.pb.h"

namespace gpucmp {

// InvalidArgument if the job has no variants, or more of anything than common/job/limits.h allows.
absl::Status CheckSize(const v1::Job& job);

}  // namespace gpucmp
