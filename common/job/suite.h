#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gpucmp {

// Whether a JOB of the command line is a built-in suite's name, or a .suite file.
bool IsSuite(const std::string& name);

// Such a JOB's jobs, in order and each once, with suites within it written out and paths relative
// to the current folder. Any other JOB is its own list.
absl::StatusOr<std::vector<std::string>> JobsOf(const std::string& name);

// A bare word is always a built-in job, so that a command means the same in every folder.
inline bool IsBuiltinName(const std::string& name) {
  return name.find_first_of("./") == std::string::npos;
}

}  // namespace gpucmp
