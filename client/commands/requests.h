#pragma once

#include <optional>
#include <vector>

#include "client/commands/commands.h"
#include "gpucmp/v1/service.pb.h"

namespace gpucmp {

// One request for each job of the command line, with its files read.
absl::StatusOr<std::vector<v1::BenchmarkRequest>> MakeRequests(const Options& options);

// "3%" as 0.03; nothing for empty text.
absl::StatusOr<std::optional<double>> ParseThreshold(const std::string& text);

}  // namespace gpucmp
