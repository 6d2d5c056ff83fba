#include "server/daemon/worker_process.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "common/environment.h"
#include "common/files.h"
#include "common/message_stream.h"
#include "common/process.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"

namespace gpucmp {

absl::StatusOr<std::unique_ptr<WorkerProcess>> WorkerProcess::Start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return SystemError("cannot make a socket for a worker");
  }
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  // Its standard streams go nowhere, since kernels can print without end.
  static_assert(kWorkerChannel == 3);
  ASSIGN_OR_RETURN(const pid_t pid,
                   Spawn({WorkerProgram()}, WorkerEnvironment(), {-1, -1, -1, theirs.get()}));
  return std::unique_ptr<WorkerProcess>(new WorkerProcess(pid, std::move(ours)));
}

void WorkerProcess::Send(const v1::WorkerRequest& request) {
  SendMessage(channel_.get(), request).IgnoreError();
}

absl::StatusOr<v1::WorkerResponse> WorkerProcess::Receive(double limit_s, const Caller& caller) {
  const Stopwatch stopwatch;
  const auto keep_waiting = [&] {
    if (caller.gone()) return absl::CancelledError("cancelled");
    return stopwatch.Seconds() > limit_s ? absl::DeadlineExceededError("did not answer")
                                         : absl::OkStatus();
  };
  RETURN_IF_ERROR(keep_waiting());
  v1::WorkerResponse response;
  const absl::Status status = ReceiveMessage(channel_.get(), response, keep_waiting);
  if (status.ok()) return response;
  if (absl::IsCancelled(status) || absl::IsDeadlineExceeded(status)) return status;
  return absl::UnavailableError(DescribeExit(End()));
}

int WorkerProcess::End() {
  int status = 0;
  if (pid_ == 0) return status;
  // The worker leads a process group, which holds any linker that a compiler has started.
  kill(-pid_, SIGKILL);
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return status;
}

}  // namespace gpucmp
