// gRPC over the standard streams of a command, such as ssh, that runs `gpucmp relay` on a host.
#pragma once

#include <sys/types.h>

#include <functional>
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
  // Returns once the far end has answered. An error has what the command said, and the `remedy` if
  // that is that something was not found. With `while_queued`, which is called each second, the
  // command is a job that may wait for any time, and does not outlive even a killed client.
  static absl::StatusOr<std::unique_ptr<Relay>> Start(
      const std::vector<std::string>& command, const std::string& host, const char* remedy,
      const std::function<void()>& while_queued = nullptr);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  Descriptor TakeSocket() { return std::move(socket_); }
  bool reaches_private() const { return reaches_private_; }
  // The far end's name in Slurm; empty outside a job.
  const std::string& node() const { return node_; }

 private:
  Relay(pid_t pid, Descriptor socket) : pid_(pid), socket_(std::move(socket)) {}
  absl::Status AwaitGreeting(const std::function<void()>& while_queued);

  pid_t pid_;
  Descriptor socket_;
  Descriptor job_input_;  // A copy of the socket, by which a job is asked to end.
  bool reaches_private_ = false;
  std::string node_;
};

}  // namespace gpucmp
