// The jobs of kernels/, which are compiled into the daemon.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gpucmp/v1/job.pb.h"

namespace gpucmp {

// Sorted.
std::vector<std::string> BuiltinNames();

// InvalidArgument for an unknown name.
absl::StatusOr<v1::Job> LoadBuiltin(const std::string& name);

}  // namespace gpucmp
