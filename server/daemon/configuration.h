#pragma once

#include <string>
#include <vector>

#include "server/daemon/server.h"

namespace gpucmp {

// gpucmpd's command line, as typed.
struct DaemonFlags {
  std::vector<std::string> listen;
  std::string metrics;
  std::string name;
  std::string role;
  std::string group;
  std::vector<std::string> admins;
  TlsFiles tls;
  bool allow_mps = false;
  bool allow_display = false;
  std::string idle_time;
  std::string release_after;
  std::string job_time;
  std::string job_memory;
  std::string worker_memory;
  std::string data_space;
  pid_t ends_with = 0;
  int queue_length = Policy().queue_length;
};

// InvalidArgument for flags that are wrong, or that would make the daemon unsafe.
absl::StatusOr<ServerOptions> Configure(const DaemonFlags& flags);

}  // namespace gpucmp
