// Reaches nodes through srun, with one job for each, so that none waits for another.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "client/farm/route.h"

namespace gpucmp {

struct SlurmOptions {
  // All but `nodes`, as srun takes them.
  std::vector<std::string> ForSrun() const;

  int nodes = 0;  // So many of Slurm's choice; 0 for all.
  std::string gres;
  std::string constraint;
  std::string account;
  std::string time;
  std::vector<std::string> others;
  // Told about once a second, from any thread, which nodes are pending.
  std::function<void(absl::string_view)> show_waiting = [](absl::string_view) {};
};

// The nodes that slurm://PARTITION[/NODES] names. No job is submitted yet.
absl::StatusOr<std::vector<Route>> SlurmRoutes(const std::string& target,
                                               const SlurmOptions& options);

// Whether this is the shell of salloc, which has a job but does not run on its GPUs.
bool OutsideOwnAllocation();

// A step on one node of this process's job.
absl::StatusOr<Route> RouteIntoAllocation(const SlurmOptions& options);

// The ancestor of this process, or itself, that Slurm has started; 0 if there is none.
pid_t SlurmTask();

}  // namespace gpucmp
