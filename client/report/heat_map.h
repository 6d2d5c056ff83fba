// Devices by kernels, as page/heat.js draws them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "common/fleet/pairing.h"
#include "common/fleet/table.h"

namespace gpucmp {

struct HeatMap {
  std::string title;
  std::string caption;
  std::string devices;  // One on each line, the slowest first.
  // Each one's label, and for each device a change in tenths of a per cent, or nothing, by commas.
  std::vector<std::pair<std::string, std::string>> kernels;
};

// For each model with several devices: their times against its medians.
std::vector<HeatMap> HeatMapsOf(const FleetTable& table);

// The times after against those before.
HeatMap HeatMapOf(const PairedCohort& cohort);

}  // namespace gpucmp
