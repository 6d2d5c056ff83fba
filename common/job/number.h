#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gpucmp {

// Holds every 64-bit integer exactly, which a double does not.
using Number = long double;

// Removes a number without a sign from the front of `text`: 12, 1_000, 0x1f, 2.5, 1e6, or one of
// those with k, M, G (powers of 1000) or Ki, Mi, Gi (of 1024). The locale plays no part.
std::optional<Number> ConsumeNumber(absl::string_view& text);

// The value of `text` if it is one number, with or without a sign, and nothing else.
std::optional<Number> ParseNumber(absl::string_view text);

// A size of memory, such as 16Gi or 16GiB. `flag` names it in the error.
absl::StatusOr<uint64_t> ParseBytes(const std::string& text, const char* flag);

// `value` if it is a whole number but for the rounding of a few operations on doubles.
template <std::floating_point Real>
std::optional<Real> AsWhole(Real value) {
  const Real nearest = std::rint(value);
  // The cap keeps a true half from passing at the top of a double's range.
  const Real tolerance = std::min<Real>(std::abs(value) * 0x1p-51, 0x1p-10);
  if (!std::isfinite(value) || std::abs(value - nearest) > tolerance) return std::nullopt;
  return nearest;
}

}  // namespace gpucmp
