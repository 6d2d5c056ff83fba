#pragma once

#include "absl/status/status.h"
#include "gpucmp/v1/service.pb.h"
#include "server/daemon/device/caller.h"
#include "server/daemon/device/policy.h"

namespace gpucmp {

// Whether `user` may ask this of a daemon with `policy`. The planner checks the job itself.
absl::Status CheckRequest(const v1::BenchmarkRequest& request, const User& user,
                          const Policy& policy);

}  // namespace gpucmp
