#pragma once

#include "server/daemon/planner/layout.h"

namespace gpucmp {

// Resolves an entry of [data] that is a buffer.
absl::StatusOr<v1::BufferPlan> PlanBuffer(const v1::Data& data, Scope& scope);

}  // namespace gpucmp
