#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/descriptor.h"
#include "gpucmp/v1/worker.pb.h"
#include "server/daemon/caller.h"

namespace gpucmp {

// A running gpucmp-worker. Destroying this kills and reaps it. For one thread at a time.
class WorkerProcess {
 public:
  static absl::StatusOr<std::unique_ptr<WorkerProcess>> Start();
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { End(); }

  // That the worker has died shows in the next Receive().
  void Send(const v1::WorkerRequest& request);

  // Fails with DeadlineExceeded, with Cancelled once the caller is gone, or with Unavailable and
  // how the worker ended, such as "was killed by SIGSEGV". It is of no use after a failure.
  absl::StatusOr<v1::WorkerResponse> Receive(double limit_s, const Caller& caller);

 private:
  WorkerProcess(pid_t pid, Descriptor channel) : pid_(pid), channel_(std::move(channel)) {}
  int End();

  pid_t pid_;  // 0 once reaped.
  Descriptor channel_;
};

}  // namespace gpucmp
