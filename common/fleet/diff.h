// One run held against another, for `diff` and `check`. docs/comparing.md has the method.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/fleet/pairing.h"
#include "common/fleet/table.h"
#include "gpucmp/v1/diff.pb.h"

namespace gpucmp {

using FailureList = google::protobuf::RepeatedPtrField<v1::Failure>;

// Whether it makes the exit status 1: it is slower, and by more than any threshold.
bool IsRegression(const v1::Change& change);

// All changes of a cohort: its exceptions, then its kernels.
std::vector<const v1::Change*> ChangesOf(const v1::Cohort& cohort);

// Whether it keeps a gate from passing, without failing it.
bool IsUndecided(const v1::Change& change);

struct FleetDiff {
  v1::Diff diff;
  std::vector<PairedCohort> pairs;  // Of each of its cohorts.
};

// `failures` are those of the later run. `threshold` is a share of the time.
FleetDiff DiffFleets(const FleetTable& before, const FleetTable& after, const FailureList& failures,
                     std::optional<double> threshold);

struct DeviceCheck {
  // The first that applies.
  enum class Verdict {
    kBroken,
    kSlower,
    kNothingToCompare,
    kUndecided,  // A result was disturbed or failed as before, or the threshold is not decided.
    kFine,
  };

  std::string key;    // DeviceKey()
  std::string label;  // "gpu01:0"
  Verdict verdict = Verdict::kNothingToCompare;
  bool by_model = false;           // The baseline lacks some of its own times.
  double smallest = 0;             // The slowdown that a typical kernel would have shown.
  std::vector<v1::Change> slower;  // The worst first. One without a kernel is the whole device's.
  // Lines such as "fft (cuda) faults: ...": what is broken, and what could not be compared.
  std::vector<std::string> broken;
  std::vector<std::string> not_compared;
};

// One for each device of `fresh`, held against its own times in `baseline`, or else its model's.
// Jobs that only one side has are ignored, unless they fail.
std::vector<DeviceCheck> CheckDevices(const FleetTable& baseline, const FleetTable& fresh,
                                      std::optional<double> threshold);

}  // namespace gpucmp
