#pragma once

#include "server/worker/variant.h"

namespace gpucmp {

// Runs the variant once on fresh buffers, and records its outputs' digests and its findings.
// InvalidArgument means that the driver refused the launch.
absl::Status RunChecked(Variant& variant, const Announce& announce);

// After later runs on fresh buffers: records a finding if they wrote far less than the checked run,
// as they do when a kernel keeps state that no buffer holds.
absl::Status CheckRepeats(const Variant& variant, const Binding& binding);

}  // namespace gpucmp
