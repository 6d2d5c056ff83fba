#pragma once

#include <string>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// The variants' evidence side by side, and what is missing from it.
std::string RenderEvidence(const v1::Result& result);

}  // namespace gpucmp
