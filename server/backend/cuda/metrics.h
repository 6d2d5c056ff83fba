// Which of CUPTI's metrics make up the counters.
#pragma once

#include <span>
#include <vector>

#include "gpucmp/v1/explanation.pb.h"

namespace gpucmp {

std::vector<const char*> MetricNames();

// `values` are in the order of MetricNames(). `clock_hz` is the multiprocessors' highest.
v1::Counters CountersFrom(std::span<const double> values, double clock_hz);

}  // namespace gpucmp
