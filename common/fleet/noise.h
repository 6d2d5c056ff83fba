// How far times stray by themselves. Times are compared as logarithms, so each figure is a share.
// docs/comparing.md says which of them are measured and which assumed.
#pragma once

#include <limits>
#include <vector>

#include "absl/types/span.h"
#include "common/fleet/table.h"

namespace gpucmp {

// With fewer devices than this, their spread says nothing.
inline constexpr size_t kFewestPeers = 5;

// With fewer kernels than this, a device is not judged as a whole.
inline constexpr size_t kFewestPooled = 4;

// The least standard deviation between sound GPUs of one model.
inline constexpr double kDeviceDifference = 0.005;

// The degrees of freedom of a normal distribution.
inline constexpr double kNormal = std::numeric_limits<double>::infinity();

// The time, or what the timers resolve if that is more.
double ResolvedTime(const Reading& reading, const TimerTraits& traits);

// Whether a kernel is timed by the device, and long enough for small shares to mean something.
bool IsSteady(double ns, bool host_timed, const TimerTraits& traits);

// Of two values or more.
double StandardDeviation(absl::Span<const double> values);

// One from the median absolute deviation. `values` must not be empty.
double Spread(absl::Span<const double> values);

// The same from the narrowest half, which stays narrow even if the other half has moved away.
double CoreSpread(std::vector<double> values);

// By how much the median of so many values strays less than one of them.
double MedianGain(size_t count);

// The number of standard deviations that any of so many `comparisons` lies above its mean with no
// more than this probability.
double Reach(double risk, size_t comparisons, double freedom);

}  // namespace gpucmp
