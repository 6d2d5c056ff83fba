#pragma once

#include <vector>

#include "server/backend/backend.h"

namespace gpucmp {

// The GPUs and CPUs of all OpenCL drivers, NVIDIA's included even where no vendor file names it.
std::vector<FoundDevice> FindOpenClDevices();

}  // namespace gpucmp
