#pragma once

#include <map>
#include <string>

namespace gpucmp {

// Files that cmake/embed.cmake compiled into a program: their contents by relative path.
using EmbeddedFiles = std::map<std::string, std::string>;

}  // namespace gpucmp
