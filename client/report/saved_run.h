#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// Reads a .run or .json file, whatever its name. InvalidArgument if it cannot be read, is not a
// run, is damaged, or has a newer format. Fields that a later gpucmp has added are left aside.
absl::StatusOr<v1::Run> ReadRun(const std::string& path);

}  // namespace gpucmp
