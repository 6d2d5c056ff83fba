#pragma once

#include "common/job/scope.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Gives `plan` the variant's source, options and defines as a compiler gets them; without kernels
// yet. It is ruled out if the device has no toolkit or no code for it.
absl::Status PlanProgram(const v1::Variant& variant, const v1::Device& device, Scope& scope,
                         v1::VariantPlan& plan);

}  // namespace gpucmp
