#pragma once

#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Rules out each variant whose API does not work on the plan's device, or whose groups or buffers
// are too large for it.
void RuleOutMisfits(v1::Plan& plan);

}  // namespace gpucmp
