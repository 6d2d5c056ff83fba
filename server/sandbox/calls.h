// The sandbox's rules for system calls, through seccomp.
#pragma once

#include "absl/status/status.h"

namespace gpucmp {

// Leaves this process no connections, no calls on other processes, no changes to files' modes or
// owners, and no way out of its process group. It must lead that group.
absl::Status RestrictCalls();

}  // namespace gpucmp
