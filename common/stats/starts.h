#pragma once

#include <optional>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// With the disk caches, and as many without.
inline constexpr int kStartsOfEachKind = 3;
// Where they are the samples. Three would give no usable interval.
inline constexpr int kStartsOfProbe = 6;

// A kernel that has done something wrong is not run again outside of its guard zones.
inline bool GetsStarts(const v1::VariantResult& variant) {
  return variant.status() == v1::VariantResult::OK && variant.findings().empty();
}

double TotalNs(const v1::Start& start);

// Of the variant's starts with or without the disk caches, the one whose total is the median.
std::optional<v1::Start> TypicalStart(const v1::VariantResult& variant, bool cached);

// Makes the starts without the disk caches the result's samples, in place of the kernels' runs.
void SampleStarts(v1::Result& result);

// Sets the break-even of each comparison that has a winner.
void SetBreakEven(v1::Result& result);

}  // namespace gpucmp
