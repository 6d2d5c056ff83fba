// From what the command line says of daemons to a way of reaching each.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/farm/route.h"
#include "client/farm/slurm.h"

namespace gpucmp {

struct Targets {
  std::vector<std::string> on;
  std::vector<std::string> labels;  // Each host must have all of them.
  TlsFiles tls;                     // Empty names have their defaults.
  SlurmOptions slurm;
};

// Each once, in the order of their first mention. If none is named it is the private daemon: this
// host's, or in the shell of salloc that of a node of the job.
absl::StatusOr<std::vector<Route>> ResolveTargets(const Targets& targets);

}  // namespace gpucmp
