// Runs the user's own programs, such as ssh, srun and kubectl.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gpucmp {

// As Spawn(), but from the user's path and with their whole environment.
absl::StatusOr<pid_t> StartTool(const std::vector<std::string>& command,
                                const std::vector<int>& descriptors, bool apart = true);

// What a tool has written to the file `log`, as one short line.
std::string SaidIn(const Descriptor& log);

// The lines of standard output of a tool that ends well.
absl::StatusOr<std::vector<std::string>> LinesOf(const std::vector<std::string>& command);

}  // namespace gpucmp
