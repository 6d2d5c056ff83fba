#pragma once

#include <set>
#include <string>

#include "server/daemon/device/caller.h"
#include "server/daemon/device/policy.h"
#include "server/daemon/device/worker_pool.h"

namespace gpucmp {

struct Survey {
  v1::Inventory inventory;
  std::set<std::string> partitions;  // Devices that a worker sees only if it is shown no other.
};

// Finds the host's devices through workers in `pool`. One of `tenant` may be left there: it has
// started both drivers, which saves the first job a fifth of a second.
absl::StatusOr<Survey> SurveyHost(WorkerPool& pool, const std::string& tenant, const Policy& policy,
                                  const Caller& caller);

}  // namespace gpucmp
