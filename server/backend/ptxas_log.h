#pragma once

#include <string>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// What ptxas says of the kernel `symbol` in a verbose build log. Both of NVIDIA's compilers end
// in ptxas, so this counts alike for both. Other logs give no fields.
v1::Resources ParsePtxasLog(const std::string& log, const std::string& symbol);

}  // namespace gpucmp
