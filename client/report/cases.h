#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/report/exit_status.h"
#include "client/report/formats.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// One variant of one result: the unit of the formats that programs read. It points into its run.
struct Case {
  const v1::Result* result;
  const v1::VariantResult* variant;
  const v1::Comparison* comparison;  // With its baseline; null for the first variant.
  // The job's name. Where a device has had that name, version and parameters before, as two files
  // called job.toml can cause, "#2" and so on follows.
  std::string job;
  Exit exit;
  size_t number;  // Its place among the run's cases.
};

// Gives all cases in order, some at a time, which are valid during the call alone.
absl::Status ForAllCases(const Gathered& gathered, std::optional<double> threshold,
                         absl::FunctionRef<absl::Status(std::span<const Case>)> take);

// Writes what `render` gives for each number below `count`, in order. It runs on several threads.
absl::Status WriteEach(size_t count, absl::FunctionRef<std::string(size_t)> render, Write write);

// Whether it was skipped, and nothing is wrong with that.
bool Skipped(const Case& item);

// The verdict on it and its notes, as lines.
std::string Account(const Case& item, std::optional<double> threshold);

// Tells a run's devices apart: "gpu01:0".
std::string DeviceLabel(const v1::Result& result);

}  // namespace gpucmp
