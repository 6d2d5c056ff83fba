#pragma once

#include <chrono>

namespace gpucmp {

// The host's time since construction, on a clock that is never set.
class Stopwatch {
 public:
  double Nanoseconds() const {
    return std::chrono::duration<double, std::nano>(Clock::now() - start_).count();
  }
  double Seconds() const { return Nanoseconds() / 1e9; }

  // Returns Nanoseconds() and starts again.
  double Lap() {
    const double elapsed = Nanoseconds();
    start_ = Clock::now();
    return elapsed;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace gpucmp
