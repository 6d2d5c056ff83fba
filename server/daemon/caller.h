#pragma once

#include <functional>
#include <string>

namespace gpucmp {

// Whoever waits for a job. Both functions may be called from any thread.
struct Caller {
  std::function<bool()> gone;
  std::function<void(const std::string& text)> progress;
};

}  // namespace gpucmp
