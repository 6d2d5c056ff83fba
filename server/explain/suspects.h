#pragma once

#include <vector>

#include "server/explain/subject.h"

namespace gpucmp {

// The causes that the evidence points to without an experiment, the likeliest first.
std::vector<v1::Cause> Suspects(const Pair& pair, const v1::Device& device);

}  // namespace gpucmp
