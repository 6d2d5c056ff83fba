#pragma once

#include <string>

#include "absl/status/status.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Gives `program` the flags in `options`. Only flags that choose how code is made are allowed:
// compilers also have flags that read and write files or load plug-ins. InvalidArgument names the
// first that is not.
absl::Status PlanFlags(v1::Api api, const std::string& options, v1::ProgramSource& program);

}  // namespace gpucmp
