// The client's commands. Each prints its answer and returns its exit status, or returns an error
// for the caller to print.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/farm/daemon.h"
#include "client/report/exit_status.h"

namespace gpucmp {

struct CertsOptions {
  std::string folder;
  std::vector<std::string> hosts;
  std::vector<std::string> users;
  std::vector<std::string> revoke;
  int days = 730;
};

struct InitOptions {
  std::vector<std::string> sources;
  std::string from;
  std::vector<std::string> kernels;
  std::vector<std::string> defines;
  std::vector<std::string> include_dirs;
};

// The command line, as typed.
struct Options {
  Targets targets;
  bool json = false;
  std::vector<std::string> jobs;
  std::vector<std::string> set;
  std::vector<std::string> sweeps;
  std::vector<std::string> toolkits;
  bool cold = false;
  bool spread = false;
  bool go_on = false;
  std::string device;
  std::string reason;
  std::string min_memory;
  std::string baseline;
  std::string cache;
  std::string timeout;
  std::string max_time;
  std::string build_timeout;
  std::string wait;
  bool anyway = false;
  std::vector<std::string> allow;
  std::string threshold;
  std::string output;
  std::string format;
  std::string saved_run;
  std::string earlier_run;
  std::string save_outputs;
  bool explain = false;
  std::string dump;
  CertsOptions certs;
  InitOptions init;
};

absl::StatusOr<Exit> RunCommand(const Options& options);
absl::StatusOr<Exit> InitCommand(const Options& options);
absl::StatusOr<Exit> ReportCommand(const Options& options);
absl::StatusOr<Exit> DiffCommand(const Options& options);
absl::StatusOr<Exit> CheckCommand(const Options& options);
absl::StatusOr<Exit> ListCommand(const Options& options);
absl::StatusOr<Exit> DevicesCommand(const Options& options);
absl::StatusOr<Exit> DoctorCommand(const Options& options);
absl::StatusOr<Exit> StatusCommand(const Options& options);
absl::StatusOr<Exit> DrainCommand(const Options& options);
absl::StatusOr<Exit> ResumeCommand(const Options& options);
absl::StatusOr<Exit> RelayCommand(const Options& options);
absl::StatusOr<Exit> StopCommand(const Options& options);
absl::StatusOr<Exit> CertsCommand(const Options& options);

// What one daemon has to say.
struct Reply {
  std::string host;  // As the text names it.
  std::string text;
  Exit exit = Exit::kOk;
};

// Asks every daemon that --on names, side by side, and prints each different reply or error once.
// `each` is told whether there are several, so that it can leave out what tells them apart.
absl::StatusOr<Exit> OnEachDaemon(
    const Options& options,
    absl::FunctionRef<absl::StatusOr<Reply>(const Daemon&, bool several)> each);

}  // namespace gpucmp
