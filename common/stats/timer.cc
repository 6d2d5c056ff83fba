#include "common/stats/timer.h"

#include <limits>

namespace gpucmp {

TimerTraits TraitsOf(const v1::Device& device) {
  if (device.kind() == v1::Device::CPU) {
    return {.resolution_ns = 10'000,
            .process_factor = 1.75,
            .precision = 0.05,
            .canary_tolerance = 0.75,
            .longest_wait_ns = std::numeric_limits<double>::infinity()};
  }
  return {.resolution_ns = 250,
          .process_factor = 1,
          .precision = 0.005,
          .canary_tolerance = 0.05,
          .longest_wait_ns = 1e6};
}

}  // namespace gpucmp
