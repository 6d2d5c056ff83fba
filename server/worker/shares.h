#pragma once

#include "server/worker/variant.h"

namespace gpucmp {

// Gives each timed stage of a pipeline its share of the time, once the variant has been sampled.
absl::Status MeasureShares(const Variant& variant, v1::Settings::Cache cache,
                           const Announce& announce);

}  // namespace gpucmp
