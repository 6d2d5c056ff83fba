#include "common/stats/estimate.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include <vector>

namespace gpucmp {
namespace {

// Sampling tends to stop when the spread happens to look small. At this nominal level the
// intervals cover 95% all the same; tests/common/stats/coverage_test.cc holds them to that.
constexpr double kNominalLevel = 0.96;
constexpr double kLargestCorrelation = 0.9;

std::vector<double> Sorted(absl::Span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return sorted;
}

double Mean(absl::Span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double TrimmedMean(absl::Span<const double> sorted, size_t trim) {
  return Mean(sorted.subspan(trim, sorted.size() - 2 * trim));
}

}  // namespace

double Median(absl::Span<const double> values) {
  std::vector<double> all(values.begin(), values.end());
  const auto upper = all.begin() + std::ssize(all) / 2;
  std::ranges::nth_element(all, upper);
  return all.size() % 2 == 1 ? *upper : (*std::max_element(all.begin(), upper) + *upper) / 2;
}

double InnerMean(absl::Span<const double> values) {
  return TrimmedMean(Sorted(values),
                     values.size() < 3 ? 0 : std::max<size_t>(1, values.size() / 8));
}

Estimate EstimateFromRounds(absl::Span<const double> rounds) {
  const std::vector<double> sorted = Sorted(rounds);
  const size_t trim = rounds.size() / 5;
  const auto count = static_cast<double>(rounds.size());
  const auto kept = static_cast<double>(rounds.size() - 2 * trim);

  // A trimmed mean's variance comes from the values with the trimmed ones moved to the edges.
  std::vector<double> deviations(rounds.begin(), rounds.end());
  for (double& value : deviations)
    value = std::clamp(value, sorted[trim], sorted.rbegin()[static_cast<ptrdiff_t>(trim)]);
  const double centre = Mean(deviations);
  for (double& value : deviations) value -= centre;
  const auto lagged = [&](ptrdiff_t lag) {
    return std::inner_product(deviations.begin() + lag, deviations.end(), deviations.begin(), 0.0);
  };
  const double value = TrimmedMean(sorted, trim);
  const double squares = lagged(0);
  if (squares == 0) return {value, value, value};

  // Correlated neighbours count as fewer rounds. Few rounds show their correlation poorly, so to
  // what is seen come its known bias and one and a half of its standard errors.
  const double seen = lagged(1) / squares;
  const double correlation =
      std::clamp(seen + (1 + 3 * seen) / count + 1.5 / std::sqrt(count), 0.0, kLargestCorrelation);
  const double variance = squares / (kept * (kept - 1)) * (1 + correlation) / (1 - correlation);
  const boost::math::students_t distribution(kept - 1);
  const double error = quantile(distribution, (1 + kNominalLevel) / 2) * std::sqrt(variance);
  return {value, value - error, value + error};
}

}  // namespace gpucmp
