#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// One job on one device, at one point or more.
struct SweptJob {
  const v1::Run& run;
  std::vector<int> results;  // Indices into the run's.
  std::vector<std::string> parameters;
  std::vector<v1::Sweep> sweeps;
};

// The results' notes, each once, with the points that it is about.
std::vector<std::string> SweepNotes(const SweptJob& job, std::optional<double> threshold);

// For a terminal: where the winner changes, the fixed costs, the notes, and a row for each point.
std::string RenderSweep(const SweptJob& job, std::optional<double> threshold);

}  // namespace gpucmp
