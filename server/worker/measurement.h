#pragma once

#include "server/worker/check.h"
#include "server/worker/warm_device.h"

namespace gpucmp {

// Builds, checks and samples the plan's variants. One that fails harmlessly gets its status in the
// result. After an error the device may be unusable, and the variant last announced is to blame.
absl::StatusOr<v1::Result> Measure(const v1::Plan& plan, HostData& host, WarmDevice& device,
                                   const Announce& announce, const Deliver& deliver);

}  // namespace gpucmp
