#pragma once

#include <optional>
#include <vector>

#include "client/commands/commands.h"
#include "client/schedule/schedule.h"
#include "gpucmp/v1/service.pb.h"

namespace gpucmp {

// What the command line says of every job.
absl::StatusOr<v1::BenchmarkRequest> RequestWithoutJob(const Options& options);

// The command line's jobs with their files read, its points and its hosts.
absl::StatusOr<Work> MakeWork(const Options& options);

// "3%" as 0.03; nothing for empty text.
absl::StatusOr<std::optional<double>> ParseThreshold(const std::string& text);

}  // namespace gpucmp
