#pragma once

#include "server/worker/variant.h"

namespace gpucmp {

// Gives `variant` its program and holds its launches against the kernels, or rules it out.
void Build(Variant& variant);

// Rules a variant out for an error of Backend::Build().
void RuleOutForBuild(const absl::Status& error, const v1::VariantPlan& plan,
                     v1::VariantResult& result);

}  // namespace gpucmp
