#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Resolves a job against a device; `set` replaces parameters. What is wrong with the job itself is
// an InvalidArgument error. A variant that does not suit this device is ruled out in the plan.
absl::StatusOr<v1::Plan> PlanJob(const v1::Job& job, const std::map<std::string, std::string>& set,
                                 const v1::Settings& settings, const v1::Device& device,
                                 uint64_t memory_cap_bytes = UINT64_MAX);

}  // namespace gpucmp
