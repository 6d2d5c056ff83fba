#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace gpucmp {

// "230.0 µs": four digits at most, and no finer than a nanosecond.
std::string FormatDuration(double nanoseconds);

// "1.67x", or "1.021x" near 1.
std::string FormatRatio(double ratio);

// A limit as ParseSeconds() reads it: "10s", "5m".
std::string FormatSeconds(double seconds);

// "1.5 GiB".
std::string FormatBytes(double bytes);

// "40,000".
std::string FormatCount(double count);

// "3,467", or "12.5" below a hundred.
std::string FormatRate(double rate);

// "72%".
std::string FormatShare(double share);

// A number as --set reads it: "64Mi", "50000", "0.25".
std::string FormatParameter(double value);

// The fewest digits that read back as `value`; whole numbers have no exponent.
std::string FormatExact(double value);

// A positive time with its unit, such as "10s", "500ms" or "5m". `what` names it in the error.
absl::StatusOr<double> ParseSeconds(const std::string& text, absl::string_view what);

}  // namespace gpucmp
