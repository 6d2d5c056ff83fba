#pragma once

#include <string>

namespace gpucmp {

std::string Version();

}  // namespace gpucmp
