#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// Such as "on gpu01: NVIDIA H200, driver 580.178.04".
std::string Where(const v1::Result& result);

// A line with the job, the device, and the parameters apart from `varying`.
std::string Heading(const v1::Result& result, const std::vector<std::string>& varying = {});

// A result for a terminal: the answer first, then notes, times, and costs that are not in them.
std::string RenderSummary(const v1::Result& result, std::optional<double> threshold);

}  // namespace gpucmp
