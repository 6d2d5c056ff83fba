#include "server/daemon/device/worker_process.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/files.h"
#include "common/process.h"
#include "common/status_macros.h"
#include "server/sandbox/sandbox.h"

namespace gpucmp {
namespace {

// A driver that frees a large job's memory keeps the process for a while.
constexpr double kDyingS = 5;

absl::StatusOr<std::array<Descriptor, 2>> SocketPair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return SystemError("cannot make a socket for a worker");
  }
  return std::array{Descriptor(ends[0]), Descriptor(ends[1])};
}

// Has the kernel kill the process group as soon as either end is closed, which happens however the
// daemon ends. It needs no help from the worker, which may be stopped or running a user's code.
void ArmLifeline(const std::array<Descriptor, 2>& ends, pid_t group) {
  for (const Descriptor& end : ends) {
    fcntl(end.get(), F_SETOWN, -group);
    fcntl(end.get(), F_SETSIG, SIGKILL);
    fcntl(end.get(), F_SETFL, O_ASYNC);
  }
}

std::vector<std::string> WordsOf(absl::string_view file) {
  return absl::StrSplit(ReadFile(absl::StrCat("/proc/", file), 1 << 16).value_or(""),
                        absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
}

uint64_t MemoryOf(const std::string& pid) {
  uint64_t bytes = 0;
  const std::vector<std::string> words = WordsOf(pid + "/status");
  for (size_t index = 1; index < words.size(); ++index) {
    const std::string& field = words[index - 1];
    if (uint64_t kib = 0; (field == "RssAnon:" || field == "RssShmem:" || field == "VmSwap:") &&
                          absl::SimpleAtoi(words[index], &kib)) {
      bytes += kib << 10;
    }
  }
  for (const std::string& child : WordsOf(absl::StrCat(pid, "/task/", pid, "/children")))
    bytes += MemoryOf(child);
  return bytes;
}

}  // namespace

absl::StatusOr<std::unique_ptr<WorkerProcess>> WorkerProcess::Start(
    const WorkerSpec& spec, const std::filesystem::path& cache_folder) {
  std::unique_ptr<WorkerProcess> worker(new WorkerProcess);
  worker->spec_ = spec;
  ASSIGN_OR_RETURN(worker->folder_, WorkerFolder::Open(cache_folder / spec.tenant));
  Environment& environment = worker->environment_ = WorkerEnvironment();
  // Drivers keep their caches under these.
  environment["HOME"] = environment["TMPDIR"] = worker->folder_->path();
  if (!spec.partition.empty()) environment["CUDA_VISIBLE_DEVICES"] = spec.partition;
  if (spec.cached_start == false) {
    environment["CUDA_CACHE_DISABLE"] = "1";
    environment["POCL_KERNEL_CACHE"] = "0";
  }
  std::vector<std::string> command = {WorkerProgram()};
  if (spec.confined) command.emplace_back(spec.privileged ? kConfineCountingFlag : kConfineFlag);

  ASSIGN_OR_RETURN(worker->lifeline_, SocketPair());
  ASSIGN_OR_RETURN(auto channel, SocketPair());
  // Its standard streams go nowhere, since kernels can print without end.
  static_assert(kWorkerChannel == 3);
  ASSIGN_OR_RETURN(worker->pid_, Spawn(command, environment, {-1, -1, -1, channel[1].get()}));
  worker->channel_ = std::move(channel[0]);
  ArmLifeline(worker->lifeline_, worker->pid_);
  return worker;
}

absl::Status WorkerProcess::Send(const v1::WorkerRequest& request,
                                 const KeepWaiting& keep_waiting) {
  if (pid_ != 0) kill(-pid_, SIGCONT);
  if (request.has_plan()) ++plans_;
  const absl::Status status = SendMessage(channel_.get(), request, keep_waiting);
  // Receive() finds what a dead worker had to say, or how it ended.
  return absl::IsUnavailable(status) ? absl::OkStatus() : status;
}

absl::Status WorkerProcess::Attach(const std::string& hash, const Descriptor& file,
                                   const KeepWaiting& keep_waiting) {
  v1::WorkerRequest request;
  request.set_attach(hash);
  RETURN_IF_ERROR(Send(request, keep_waiting));
  const absl::Status status = SendDescriptor(channel_.get(), file, keep_waiting);
  return absl::IsUnavailable(status) ? absl::OkStatus() : status;
}

absl::StatusOr<v1::WorkerResponse> WorkerProcess::Receive(const KeepWaiting& keep_waiting) {
  // A worker that never stops talking is never waited for.
  RETURN_IF_ERROR(keep_waiting());
  v1::WorkerResponse response;
  const absl::Status status = ReceiveMessage(channel_.get(), response, keep_waiting);
  if (absl::IsUnavailable(status))
    return absl::UnavailableError(End() ? DescribeExit(wait_status_) : "closed its channel");
  RETURN_IF_ERROR(status);
  has_answered_ = true;
  since_used_.Lap();
  return response;
}

void WorkerProcess::Suspend() const {
  if (pid_ != 0) kill(-pid_, SIGSTOP);
}

bool WorkerProcess::End() {
  if (pid_ == 0) return true;
  // The worker leads a process group, which holds any linker that a compiler has started.
  kill(-pid_, SIGKILL);
  if (!since_killed_) since_killed_.emplace();
  while (waitpid(pid_, &wait_status_, WNOHANG) == 0) {
    if (since_killed_->Seconds() > kDyingS) return false;
    absl::SleepFor(absl::Milliseconds(1));
  }
  pid_ = 0;
  return true;
}

uint64_t WorkerProcess::MemoryBytes() const { return MemoryOf(absl::StrCat(pid_)); }

}  // namespace gpucmp
