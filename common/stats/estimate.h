#pragma once

#include "absl/types/span.h"

namespace gpucmp {

// A value with its 95% interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;

  double error() const { return (high - low) / 2; }
};

// `values` must not be empty.
double Median(absl::Span<const double> values);

// The mean without the lowest and highest eighth, and without at least one of each from three
// values on. Unlike a median it does not stick to the timer's ticks. `values` must not be empty.
double InnerMean(absl::Span<const double> values);

// The typical value of two or more rounds, given in the order of their measurement. Outliers are
// trimmed, and the interval allows for correlated neighbours and for the stopping rule.
Estimate EstimateFromRounds(absl::Span<const double> rounds);

}  // namespace gpucmp
