// The client's commands. Each prints its answer and returns its exit status, or returns an error
// for the caller to print.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/report/exit_status.h"

namespace gpucmp {

// The command line, as typed.
struct Options {
  std::vector<std::string> targets;
  bool json = false;
  std::vector<std::string> jobs;
  std::vector<std::string> set;
  std::string device;
  std::string cache;
  std::string timeout;
  std::string max_time;
  std::string threshold;
  std::string output;
};

absl::StatusOr<Exit> RunCommand(const Options& options);
absl::StatusOr<Exit> ListCommand(const Options& options);
absl::StatusOr<Exit> DevicesCommand(const Options& options);
absl::StatusOr<Exit> DoctorCommand(const Options& options);
absl::StatusOr<Exit> StopCommand(const Options& options);

}  // namespace gpucmp
