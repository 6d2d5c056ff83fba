#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpucmp {

// A variant's compiler flags, split and unquoted as a shell would; none if a quote is left open.
std::optional<std::vector<std::string>> SplitOptions(const std::string& options);

// Removes the flags that name include folders from `options`, and returns the folders.
std::vector<std::string> TakeIncludeDirs(std::string& options);

}  // namespace gpucmp
