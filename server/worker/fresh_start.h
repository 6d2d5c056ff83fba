#pragma once

#include "server/worker/variant.h"

namespace gpucmp {

// Does what a plain program would do to run the plan's only variant once, and times each phase. No
// driver may have started in this process yet. `disk` holds the variant's program.
absl::StatusOr<v1::Result> TimeFreshStart(const v1::Plan& plan, HostData& host, DiskCache disk,
                                          const Announce& announce);

}  // namespace gpucmp
