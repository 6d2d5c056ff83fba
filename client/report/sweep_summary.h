#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/report/table.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// One job on one device, at one point or more.
struct SweptJob {
  const v1::Run& run;
  std::vector<int> results;  // Indices into the run's.
  std::vector<std::string> parameters;
  std::vector<v1::Sweep> sweeps;
};

// The result's swept parameters, apart from `but`: "m=4,n=1Ki".
std::string PointLabel(const SweptJob& job, const v1::Result& result, absl::string_view but = "");

// The swept parameters, with those that are worked out from them.
std::vector<std::string> VaryingParameters(const SweptJob& job);

// Where the winner changes, and the fixed costs.
std::vector<std::string> SweepAnswers(const SweptJob& job);

// A row for each point, and then each point's cold starts.
std::vector<Table> SweepTables(const SweptJob& job);

// The results' notes, each once, with the points that it is about.
std::vector<std::string> SweepNotes(const SweptJob& job, std::optional<double> threshold);

// For a terminal: where the winner changes, the fixed costs, the notes, and a row for each point.
std::string RenderSweep(const SweptJob& job, std::optional<double> threshold);

}  // namespace gpucmp
