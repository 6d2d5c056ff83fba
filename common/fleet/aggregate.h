// A fleet's times by model, driver and toolkit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/fleet/table.h"

namespace gpucmp {

// One kernel on one platform's devices. Only sound readings count.
struct KernelSummary {
  uint32_t kernel = 0;
  size_t devices = 0;
  double median_ns = 0;
  double fastest_ns = 0;
  double slowest_ns = 0;
  // The standard deviation between devices as a share of the median, where there are enough.
  std::optional<double> spread;
  // The median ratio to its baseline, or 0, and the verdict of more than half of the devices.
  double ratio = 0;
  v1::Comparison::Verdict verdict = v1::Comparison::INCONCLUSIVE;
};

struct PlatformSummary {
  uint32_t platform = 0;
  size_t devices = 0;
  std::vector<std::string> hosts;      // Of each device.
  std::vector<KernelSummary> kernels;  // But for those that it can never run.
};

// Those with the most devices first.
std::vector<PlatformSummary> Aggregate(const FleetTable& table);

}  // namespace gpucmp
