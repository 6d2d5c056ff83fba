#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gpucmp {

struct Setting {
  std::string place;  // For messages.
  std::vector<std::string> values;
};

// The settings of a TOML file, as they would be typed after the options of the same names.
absl::StatusOr<std::map<std::string, Setting>> ReadConfigFile(
    const std::string& path, const std::vector<std::string>& known);

}  // namespace gpucmp
