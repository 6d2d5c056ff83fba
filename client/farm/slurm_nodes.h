// What Slurm says of its nodes.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace gpucmp {

struct SlurmNode {
  int gpus = 0;
  std::string out_of_service;  // Why a job would be pending until somebody acts; empty if not.
};
using SlurmNodes = std::map<std::string, SlurmNode>;

// In a GRES list such as gpu:a100:2(S:0),gpu:t4:1,shard:8.
int GpusIn(const std::string& gres);

absl::StatusOr<SlurmNodes> NodesOfPartition(const std::string& partition);

// With the GPUs that the job has on each.
absl::StatusOr<SlurmNodes> NodesOfJob(const std::string& job);

}  // namespace gpucmp
