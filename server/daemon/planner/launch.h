#pragma once

#include "server/daemon/planner/data.h"

namespace gpucmp {

// Adds one launch to `plan`, and its kernel to the plan's program.
absl::Status PlanLaunch(const v1::Launch& launch, const v1::Variant& variant,
                        const Arguments& arguments, Scope& scope, v1::VariantPlan& plan);

}  // namespace gpucmp
