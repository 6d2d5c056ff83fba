#pragma once

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// Fewer rounds give no usable interval, so these are run even when time is up.
inline constexpr int kFewestRounds = 4;
inline constexpr int kMostRounds = 2000;
inline constexpr int kMostSamplesInBlock = 7;

// Decides after each round whether to sample on. One rule serves one measurement.
class StoppingRule {
 public:
  // Returns true once the answer is sure or the settings' time is up, and then has summarized
  // `result`. `elapsed_s` is the time spent sampling.
  bool Done(v1::Result& result, double elapsed_s);

 private:
  int next_look_ = 0;
};

}  // namespace gpucmp
