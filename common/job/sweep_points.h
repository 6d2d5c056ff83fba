#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gpucmp {

// A value for each swept parameter, as --set would give it.
using Point = std::map<std::string, std::string>;

// All combinations of the values of the --sweep options, with the last option changing fastest.
// Without any that is one empty point.
absl::StatusOr<std::vector<Point>> ParseSweeps(const std::vector<std::string>& options);

}  // namespace gpucmp
