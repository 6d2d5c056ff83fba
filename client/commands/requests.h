#pragma once

#include <optional>
#include <vector>

#include "client/commands/commands.h"
#include "client/data/input_files.h"
#include "gpucmp/v1/service.pb.h"

namespace gpucmp {

// A request, and the data files that a daemon may ask for.
struct Submission {
  v1::BenchmarkRequest request;
  std::vector<InputFile> files;
};

// What the command line says of every job.
absl::StatusOr<v1::BenchmarkRequest> RequestWithoutJob(const Options& options);

// One for each job of the command line and of its suites, with its files read.
absl::StatusOr<std::vector<Submission>> MakeSubmissions(const Options& options);

// "3%" as 0.03; nothing for empty text.
absl::StatusOr<std::optional<double>> ParseThreshold(const std::string& text);

}  // namespace gpucmp
