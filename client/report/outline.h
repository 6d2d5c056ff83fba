// A run as the reports for people tell it: by device, and there by job. It points into the run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/report/answer.h"
#include "client/report/sweep_summary.h"
#include "client/report/table.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

using Results = std::vector<const v1::Result*>;

// One job on one device: a result, or the points of a sweep.
struct Chapter {
  Results results;
  std::optional<SweptJob> sweep;
};

// All that one device measured.
struct Part {
  Results results;  // Those of its chapters, in their order.
  std::vector<Chapter> chapters;
};

// The indices in the run's sweeps must be those of its results.
std::vector<Part> Outline(const v1::Run& run);

// What there is to say of something, with the answer first.
struct Story {
  std::string title;
  std::vector<Answer> answers;  // At least one.
  std::vector<std::string> notes;
  std::vector<Table> tables;
};

Story Tell(const v1::Result& result, std::optional<double> threshold);
Story Tell(const Chapter& chapter, std::optional<double> threshold);

// Of several jobs: who wins how often, and one table with a row for each result.
Story Tell(const Part& part, std::optional<double> threshold);

// Each result's job, with the parameters that tell it from others of that job.
std::vector<std::string> Labels(const Results& results);

// Whether it would make the exit status other than 0.
bool IsTroubled(const v1::Result& result, std::optional<double> threshold);

// A line for each job that gave no result, up to a hundred.
std::vector<std::string> FailureLines(const v1::Run& run);

}  // namespace gpucmp
