// gRPC over the standard streams of a command, such as ssh, that runs `gpucmp relay` on a host.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gpucmp {

// The far end: joins standard input and output to this host's daemon until either side closes. That
// is the system's daemon where there is one, and otherwise, or inside a Slurm job, the private one.
absl::Status ServeRelay();

// The near end. The command is ended with it.
class Relay {
 public:
  // Returns once the far end has answered. Unavailable has what the command said.
  static absl::StatusOr<std::unique_ptr<Relay>> Start(const std::vector<std::string>& command,
                                                      const std::string& host);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  Descriptor TakeSocket() { return std::move(socket_); }
  bool reaches_private() const { return reaches_private_; }

 private:
  Relay(pid_t pid, Descriptor socket) : pid_(pid), socket_(std::move(socket)) {}
  absl::Status AwaitGreeting();

  pid_t pid_;
  Descriptor socket_;
  bool reaches_private_ = false;
};

}  // namespace gpucmp
