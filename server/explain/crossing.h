#pragma once

#include "absl/status/statusor.h"
#include "server/explain/subject.h"

namespace gpucmp {

// The plan that runs the subject's PTX under the other API, or why there is none.
absl::StatusOr<v1::VariantPlan> Cross(const Subject& subject);

}  // namespace gpucmp
