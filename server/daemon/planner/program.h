#pragma once

#include "common/job/scope.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// The variant's source, options and defines as a compiler gets them; without kernels yet.
absl::StatusOr<v1::ProgramSource> PlanProgram(const v1::Variant& variant, Scope& scope);

}  // namespace gpucmp
