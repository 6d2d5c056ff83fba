#include "common/fleet/noise.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>
#include <numbers>

#include "common/stats/estimate.h"

namespace gpucmp {
namespace {

// Half of a normal distribution lies within so many standard deviations of its middle.
constexpr double kQuartile = 0.6745;

}  // namespace

double ResolvedTime(const Reading& reading, const TimerTraits& traits) {
  return std::max<double>(reading.ns, traits.resolution_ns);
}

bool IsSteady(double ns, bool host_timed, const TimerTraits& traits) {
  return !host_timed && ns >= 100 * traits.resolution_ns;
}

double StandardDeviation(absl::Span<const double> values) {
  return std::sqrt(boost::math::statistics::sample_variance(values.begin(), values.end()));
}

double Spread(absl::Span<const double> values) {
  const double middle = Median(values);
  std::vector<double> distances(values.begin(), values.end());
  for (double& value : distances) value = std::abs(value - middle);
  return Median(distances) / kQuartile;
}

double CoreSpread(std::vector<double> values) {
  std::ranges::sort(values);
  const size_t steps = (values.size() - 1) / 2;
  double width = values.back() - values.front();
  for (size_t low = 0; low + steps < values.size(); ++low)
    width = std::min(width, values[low + steps] - values[low]);
  return width / (2 * kQuartile);
}

double MedianGain(size_t count) {
  // The median of one value or two is their mean.
  return std::sqrt((count < 3 ? 1 : std::numbers::pi / 2) / static_cast<double>(count));
}

double Reach(double risk, size_t comparisons, double freedom) {
  const double tail = risk / static_cast<double>(std::max<size_t>(comparisons, 1));
  return quantile(complement(boost::math::students_t(freedom), tail));
}

}  // namespace gpucmp
