#pragma once

#include "server/worker/variant.h"

namespace gpucmp {

// Runs the variant once on fresh buffers, and records its outputs' digests and its findings.
// InvalidArgument means that the driver refused the launch.
absl::Status RunChecked(Variant& variant);

}  // namespace gpucmp
