// Many devices' results by model, driver and toolkit. RenderFleet() is the terminal's form.
#pragma once

#include <vector>

#include "client/report/gathered.h"
#include "client/report/outline.h"

namespace gpucmp {

// The verdict, what has failed, the platforms and the outliers, with `most` lines of each kind.
Story TellFleet(const Gathered& gathered, size_t most);

// For each platform, a row for each kernel.
std::vector<Table> KernelTables(const FleetTable& table);

}  // namespace gpucmp
