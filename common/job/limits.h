#pragma once

#include <cstddef>

// What a job may hold. docs/job-file.md states these.
namespace gpucmp::limits {

inline constexpr size_t kJobFileBytes = size_t{64} << 10;
inline constexpr int kJobFileDots = 2000;
inline constexpr size_t kSourceBytes = size_t{4} << 20;
inline constexpr size_t kExpressionLength = 1000;
inline constexpr int kVariants = 32;
inline constexpr int kParams = 256;
inline constexpr int kData = 256;
inline constexpr int kLaunches = 256;

// Enough for every variant's source, and for a result that repeats them.
inline constexpr int kMessageBytes = 256 << 20;

}  // namespace gpucmp::limits
