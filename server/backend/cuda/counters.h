#pragma once

#include <cuda.h>

#include <functional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "gpucmp/v1/device.pb.h"
#include "gpucmp/v1/explanation.pb.h"

namespace gpucmp {

// Calls `ready` and then `run`, which launches and waits, as often as the counters take. Their
// errors are passed on; all others are Unavailable.
using CounterReader = std::function<absl::StatusOr<v1::Counters>(
    absl::FunctionRef<absl::Status()> ready, absl::FunctionRef<absl::Status()> run)>;

// Loads a toolkit's CUPTI, which stays in the process. `context` must outlive the reader.
// `clock_hz` is the highest clock of the multiprocessors.
absl::StatusOr<CounterReader> OpenCounters(const std::vector<v1::Toolkit>& toolkits,
                                           CUdevice device, CUcontext context, double clock_hz);

}  // namespace gpucmp
