// Files with one entry on each line.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gpucmp {

// Its text. InvalidArgument if it cannot be read, or is not UTF-8.
absl::StatusOr<std::string> ReadListFile(const std::string& path, size_t limit);

// Without empty lines, spaces around an entry, and comments, which start with #.
std::vector<std::string> EntriesOf(absl::string_view text);

}  // namespace gpucmp
