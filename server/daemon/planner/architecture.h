#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Gives `program` the architectures of the code that a driver would pick for `device`, such as
// "sm_90", from what nvcc makes with `flags`: -arch=, -code= and -gencode=. InvalidArgument if a
// flag is malformed, and FailedPrecondition if there is no such code.
absl::Status ChooseArchitecture(const std::vector<std::string>& flags, const std::string& device,
                                v1::ProgramSource& program);

}  // namespace gpucmp
