// GPUs that are slower than the others of their model. docs/comparing.md has the method.
#pragma once

#include <optional>
#include <vector>

#include "common/fleet/table.h"

namespace gpucmp {

struct Outlier {
  uint32_t device = 0;
  std::optional<uint32_t> kernel;  // The worst one; absent where it is slow as a whole.
  size_t kernels = 0;              // How many have been confirmed one by one.
  double ratio = 0;                // Its time over that of its peers, at first and when repeated.
  double repeat_ratio = 0;
  GpuState state;  // During the repeat.
};

struct Screening {
  std::vector<Outlier> outliers;  // Confirmed by their repeats, the worst first.
  std::vector<size_t> suspects;   // The results to repeat, in order.
  size_t judged = 0;              // GPUs with enough peers to be held against.
  size_t unconfirmed = 0;         // GPUs that stand out, and have no sound repeat.
};

// However often it is asked, no more results than this are ever suspects.
inline constexpr size_t kMostSuspects = 256;

Screening Screen(const FleetTable& table);

}  // namespace gpucmp
