// The daemon that serves this user when no other is named. There is one for each combination of
// what could change a result: the build, the workers' environment, the cgroup and the Slurm job.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gpucmp {

// Connects to it, after starting it if need be. Any number of processes may do so at once.
absl::StatusOr<Descriptor> ConnectPrivateDaemon();

// The sockets of all of this user's private daemons, stale ones included.
absl::StatusOr<std::vector<std::string>> PrivateSockets();

}  // namespace gpucmp
