#pragma once

#include <optional>
#include <string>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// A result for a terminal: the answer first, then notes, times, and costs that are not in them.
std::string RenderSummary(const v1::Result& result, std::optional<double> threshold);

}  // namespace gpucmp
