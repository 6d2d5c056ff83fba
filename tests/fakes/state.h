#pragma once

#include <cstdlib>
#include <fstream>
#include <string>

namespace gpucmp {

// The number in the file `name` beside the fake libraries, which a test writes; 0 without one.
inline unsigned FakeState(const char* name) {
  const char* folder = std::getenv("LD_LIBRARY_PATH");
  unsigned value = 0;
  if (folder != nullptr) std::ifstream(std::string(folder) + "/" + name) >> value;
  return value;
}

}  // namespace gpucmp
