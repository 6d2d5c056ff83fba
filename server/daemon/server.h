#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/socket.h"
#include "common/tls/credentials.h"
#include "server/daemon/device/policy.h"

namespace gpucmp {

struct ServerOptions {
  std::vector<Address> addresses;
  std::optional<gid_t> group;      // Of the Unix sockets.
  std::optional<Credentials> tls;  // There if any address is TCP.
  std::optional<Address> metrics;
  std::vector<std::string> admins;
  std::string host;
  double idle_s = 0;    // 0: stay for good.
  pid_t ends_with = 0;  // A process whose end counts as a signal.
  Policy policy;
};

// Serves gRPC until it is asked to stop, has idled for long enough, or gets SIGTERM or SIGINT.
// A request to stop lets running jobs finish, and a signal cancels them. When it returns, the
// workers are gone. Call it before starting any thread.
absl::Status Serve(const ServerOptions& options);

}  // namespace gpucmp
