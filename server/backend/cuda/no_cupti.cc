#include "server/backend/cuda/counters.h"

namespace gpucmp {

absl::StatusOr<CounterReader> OpenCounters(const std::vector<v1::Toolkit>& /*toolkits*/,
                                           CUdevice /*device*/, CUcontext /*context*/,
                                           double /*clock_hz*/) {
  return absl::UnavailableError("this gpucmp was built without the CUPTI of CUDA 12.6 or later");
}

}  // namespace gpucmp
