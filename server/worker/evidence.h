// What a worker adds to a variant's result for `explain`.
#pragma once

#include <span>

#include "server/worker/variant.h"

namespace gpucmp {

// The symbols, the PTX and its instruction mix.
void AddCode(const Variant& variant, const v1::Plan& plan);

absl::Status AddPlainTimes(const Variant& variant, const Announce& announce);

// Adds SASS, occupancy and, if the plan asks for them, counters to the variants that are built.
// They end up SKIPPED.
absl::Status Profile(std::span<Variant> variants, const v1::Plan& plan, const Announce& announce);

}  // namespace gpucmp
