#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/report/table.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// The job, and its parameters apart from `varying`.
std::string JobTitle(const v1::Result& result, const std::vector<std::string>& varying = {});

// Such as "on gpu01: NVIDIA H200, driver 580.178.04".
std::string Where(const v1::Result& result);

// A line with both.
std::string Heading(const v1::Result& result, const std::vector<std::string>& varying = {});

// The times first, then costs that are not in them, then what --cold and `explain` have found.
std::vector<Table> TablesOf(const v1::Result& result);

// A result for a terminal: the answer first, then notes, times, and costs that are not in them.
std::string RenderSummary(const v1::Result& result, std::optional<double> threshold);

}  // namespace gpucmp
