#pragma once

#include "common/job/scope.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Gives `plan` the variant's buffers, symbols and launches, with loops written out, and gives its
// program their kernels and its outcome their records.
absl::Status PlanPipeline(const v1::Job& job, const v1::Variant& variant, Scope& scope,
                          v1::VariantPlan& plan);

}  // namespace gpucmp
