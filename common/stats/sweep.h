#pragma once

#include <string>
#include <vector>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// A line's miss is a share of the time, or of so many times the timers' resolution if that is more.
inline constexpr double kLeastFitScale = 4;

// Of the run's results with these indices, which differ in `parameters` alone: a sweep for each two
// or more that differ in only one of those.
std::vector<v1::Sweep> AnalyzeSweeps(const v1::Run& run, const std::vector<int>& results,
                                     const std::vector<std::string>& parameters);

// 0 where the result lacks it.
double ParameterOf(const v1::Result& result, const std::string& name);

}  // namespace gpucmp
