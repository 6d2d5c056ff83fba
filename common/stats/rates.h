// From a variant's time and its job's [work] to rates.
#pragma once

#include <optional>
#include <string>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// The one figure by which a job is judged.
struct Rate {
  double value = 0;
  std::string unit;             // "GB/s", "GFLOP/s", "Gop/s", or "ns/step".
  std::optional<double> share;  // Of the device's peak, where that is known.
};

// The variant's time, or 0 where it is too short to divide by.
double ResolvedNs(const v1::Result& result, const v1::VariantResult& variant);

// The most that the device does in a second of what `limit` names, as in [work]; 0 where unknown.
double PeakOf(const v1::Device& device, const std::string& limit);

// Absent where the job gives no work, or the variant has no time to divide by.
std::optional<Rate> RateOf(const v1::Result& result, const v1::VariantResult& variant);

}  // namespace gpucmp
