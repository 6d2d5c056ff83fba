#pragma once

#include <string>

#include "absl/status/status.h"

namespace gpucmp {

struct ServerOptions {
  std::string socket_path;
  std::string host;
  double idle_s = 0;  // 0: stay for good.
};

// Serves gRPC until it is asked to stop, has idled for long enough, or gets SIGTERM or SIGINT.
// A request to stop lets running jobs finish, and a signal cancels them. When it returns, the
// workers are gone. Call it before starting any thread.
absl::Status Serve(const ServerOptions& options);

}  // namespace gpucmp
