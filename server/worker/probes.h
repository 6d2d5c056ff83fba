// What the API itself costs, by the host's clock.
#pragma once

#include "server/worker/variant.h"

namespace gpucmp {

// Gives a checked variant its `probe`, if the plan has one that a warm worker times. A transfer is
// checked first, and is a finding if the data does not come back as it went.
absl::Status AttachProbe(const v1::Probe& probe, Variant& variant);

}  // namespace gpucmp
