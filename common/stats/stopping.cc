#include "common/stats/stopping.h"

#include <algorithm>

#include "common/stats/disturbance.h"
#include "common/stats/summary.h"
#include "common/stats/timer.h"

namespace gpucmp {
namespace {

// Fewer rounds than this can look precise by luck.
constexpr int kRoundsToBeSure = 10;
// A gap on the very edge of a verdict would stay there however long it is sampled.
constexpr int kRoundsToDecide = 60;

bool Sure(const v1::Result& result) {
  const int clean = CleanRounds(result);
  if (clean < kRoundsToBeSure || !result.conditions().precise() ||
      result.conditions().state() == v1::Conditions::DISTURBED) {
    return false;
  }
  // More rounds do not narrow what is allowed for other processes.
  return clean >= kRoundsToDecide || TraitsOf(result.device()).process_factor > 1 ||
         std::ranges::none_of(result.comparisons(), [](const v1::Comparison& comparison) {
           return comparison.verdict() == v1::Comparison::INCONCLUSIVE;
         });
}

}  // namespace

bool StoppingRule::Done(v1::Result& result, double elapsed_s) {
  const int rounds = result.rounds_size();
  // The order of the variants is balanced over pairs of rounds.
  if (rounds < kFewestRounds || rounds % 2 != 0) return false;
  const bool time_is_up = elapsed_s >= result.settings().max_time_s() || rounds >= kMostRounds;
  if (!time_is_up && rounds < std::max(next_look_, kRoundsToBeSure)) return false;
  // Every look is a chance to stop on a lucky spread, so looks get rarer.
  next_look_ = rounds + rounds / 4;
  Summarize(result);
  return time_is_up || Sure(result);
}

}  // namespace gpucmp
