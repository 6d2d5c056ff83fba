// Which device and which kernel of one run is which of another.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/fleet/remarks.h"
#include "common/fleet/table.h"

namespace gpucmp {

using Twins = std::vector<std::optional<uint32_t>>;

// For each device of `to`, the same device in `from`.
Twins MatchDevices(const FleetTable& from, const FleetTable& to);

// For each kernel of `to`, the one of `from` with its model, job, version, parameters, settings and
// variant. Its source may differ, unless that leaves a choice.
Twins MatchKernels(const FleetTable& from, const FleetTable& to);

// What `other` has in place of a kernel that it lacks.
std::string WhyUnmatched(const FleetKernel& kernel, const FleetTable& other);

// What differs between each device of `after` and its twin, or else most devices of its model.
void NoteEnvironments(const FleetTable& before, const FleetTable& after, const Twins& twins,
                      Remarks& remarks);

}  // namespace gpucmp
