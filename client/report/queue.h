#pragma once

#include <string>

#include "gpucmp/v1/service.pb.h"

namespace gpucmp {

// A host's devices for a terminal, each with its state and its queue.
std::string RenderStatus(const v1::GetStatusResponse& status);

}  // namespace gpucmp
