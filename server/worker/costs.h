#pragma once

#include "server/worker/variant.h"

namespace gpucmp {

// Times the upload of the variant's inputs, the download of its outputs, and its API's overhead
// for each launch. The buffers' contents are undefined afterwards.
absl::Status MeasureCosts(const Variant& variant);

}  // namespace gpucmp
