#pragma once

#include <optional>

#include "common/job/scope.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// The size of one of the variant's launches; none for one in a loop that has no threads.
absl::StatusOr<std::optional<v1::Geometry>> PlanGeometry(const v1::Launch& launch,
                                                         const v1::Variant& variant, Scope& scope);

}  // namespace gpucmp
