#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "common/job/type.h"

namespace gpucmp {

// How two runs of values differ.
struct Difference {
  uint64_t values = 0;
  uint64_t mismatches = 0;
  // The first mismatch: its index and the two values.
  uint64_t first = 0;
  Number first_baseline = 0;
  Number first_variant = 0;
  // The smallest atol with which there would be no mismatch; infinite if there is none such.
  double needed_atol = 0;
  // Of the baseline's finite values.
  uint64_t finite = 0;
  uint64_t above_atol = 0;
  long double squares = 0;

  // Adds the difference of the values that follow.
  void Append(const Difference& next);
  double RootMeanSquare() const;
};

// Of a run of values.
struct Sum {
  void Add(Type type, std::span<const std::byte> values);
  // Integers wrap around, as they do in kernels.
  Number Value(Type type) const;

  uint64_t wrapped = 0;
  Number total = 0;
  Number squares = 0;
};

// Integers must be equal. Floats may differ by atol + rtol * |baseline|; NaN matches only NaN, and
// an infinity only itself. Both spans have one size and are aligned for the type. Large ones are
// shared among threads.
Difference Compare(Type type, std::span<const std::byte> baseline,
                   std::span<const std::byte> variant, double rtol, double atol);

}  // namespace gpucmp
