#pragma once

#include <string>
#include <vector>

#include "client/report/gathered.h"
#include "common/fleet/diff.h"

namespace gpucmp {

struct HealthLines {
  std::string text;  // A line for each host, or for hosts that fare alike.
  Exit exit = Exit::kOk;
};

// `checks` are those of the devices of `fresh`. `baseline` is null without one. With `whole`, a
// host must have as many devices as in the baseline.
HealthLines RenderHealth(const Gathered& fresh, const std::vector<DeviceCheck>& checks,
                         const FleetTable* baseline, bool whole, double threshold);

}  // namespace gpucmp
