#pragma once

#include <string>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// One line on what the launches or flags alone suggest as the cause of a clear gap; empty if they
// suggest nothing. No experiment stands behind it.
std::string Hint(const v1::Result& result, const v1::Comparison& comparison);

}  // namespace gpucmp
