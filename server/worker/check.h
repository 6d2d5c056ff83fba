#pragma once

#include "server/worker/variant.h"

namespace gpucmp {

// Runs the variant once on fresh buffers, and records its outputs' digests and its findings.
// InvalidArgument, with a place, means that a fill failed or the driver refused a launch.
absl::Status RunChecked(Variant& variant, const Announce& announce);

// After RunChecked(): records a note or a finding for each output that has a file to match.
absl::Status CheckExpected(const Variant& variant, const HostData& host);

// After RunChecked(): passes the outputs on, piece by piece.
using Deliver = std::function<void(v1::OutputChunk)>;
absl::Status DeliverOutputs(const Variant& variant, const Deliver& deliver);

// After later runs on fresh buffers: records a finding if they wrote far less than the checked run,
// as they do when a kernel keeps state that no buffer holds.
absl::Status CheckRepeats(const Variant& variant, const Binding& binding);

}  // namespace gpucmp
