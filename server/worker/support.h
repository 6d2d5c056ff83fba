// What the host and support.cl must agree on. runtime.cc passes these as defines.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpucmp::support {

// In the order in which the program's kernels are asked for.
enum KernelId { kFill, kInspect, kFlush, kCanary, kNothing };

enum Pattern : uint32_t { kConstant, kNoise, kSmallIntegers, kUnitFloats, kCopy };

inline constexpr uint64_t kGroupSize = 256;
inline constexpr size_t kGuardBytes = size_t{64} << 10;
inline constexpr uint64_t kFlushLoads = 4;

// The most groups that `fill` and `inspect` are started with.
inline constexpr uint64_t kMostGroups = 2048;

// What each group of `inspect` writes.
struct Tally {
  uint64_t digest = 0;
  uint64_t changed = 0;
  uint64_t nans = 0;
  uint64_t first_damage = UINT64_MAX;  // In bytes from the start of the front guard.
};

}  // namespace gpucmp::support
