// Which of two runs' readings belong together.
#pragma once

#include <string>
#include <vector>

#include "common/fleet/table.h"
#include "gpucmp/v1/diff.pb.h"

namespace gpucmp {

// Two sound times. Shares are those of noise.h.
struct TimePair {
  uint32_t device;  // Its place in its cohort.
  double before_ns;
  double after_ns;
  double change;    // The logarithm of their ratio.
  double sampling;  // Its standard deviation within the runs.
  GpuState state;
};

// One kernel on a cohort's devices.
struct PairedKernel {
  std::string label;
  bool host_timed = false;
  // Where the times before are the median of the model: the standard deviations of a device about
  // that median, and of the median itself. Otherwise 0.
  double apart = 0;
  double reference = 0;
  std::vector<TimePair> pairs;  // At least one.
};

struct PairedCohort {
  Platform platform;
  std::vector<std::string> devices;  // Their labels.
  std::vector<PairedKernel> kernels;
};

struct Pairing {
  std::vector<PairedCohort> cohorts;
  v1::Diff remarks;         // All that a diff says apart from times.
  bool incomplete = false;  // Something that should have been compared was not.
};

enum class Grouping {
  // A kernel is paired by model only if no device of that model has it in both runs.
  kByPlatform,
  // Each device of `after` is a cohort, paired by model wherever `before` lacks its own time.
  kEachAlone,
};

Pairing PairUp(const FleetTable& before, const FleetTable& after, Grouping grouping);

}  // namespace gpucmp
