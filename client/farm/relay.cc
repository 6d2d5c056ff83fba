#include "client/farm/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <re2/re2.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <optional>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/farm/interrupt.h"
#include "client/farm/private_daemon.h"
#include "client/farm/tool.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/socket.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"

namespace gpucmp {
namespace {

// Whatever a shell's start-up files print comes before these, and is skipped.
constexpr std::string_view kToSystem = "\ngpucmp relay 1: system\n";
constexpr std::string_view kToPrivate = "\ngpucmp relay 1: private\n";
constexpr const char* kNode = "\ngpucmp node: ";
constexpr size_t kMostNoiseBytes = 1 << 16;
constexpr int kGreetingS = 20;
constexpr int kFarewellS = 5;

// Makes the kernel send SIGTERM to a child that holds its far end, if this process dies while it
// exists. A parent-death signal would come with the end of the thread.
class Lifeline {
 public:
  Lifeline() {
    std::array ends = {-1, -1};
    std::ignore = pipe2(ends.data(), O_CLOEXEC);
    far_ = Descriptor(ends[0]);
    near_ = Descriptor(ends[1]);
  }
  Lifeline(const Lifeline&) = delete;
  Lifeline& operator=(const Lifeline&) = delete;
  ~Lifeline() { fcntl(far_.get(), F_SETFL, 0); }

  int far_end() const { return far_.get(); }

  void Arm(pid_t child) const {
    fcntl(far_.get(), F_SETOWN, child);
    fcntl(far_.get(), F_SETSIG, SIGTERM);
    fcntl(far_.get(), F_SETFL, O_ASYNC);
  }

 private:
  Descriptor far_;
  Descriptor near_;
};

void Pump(int from, int to) {
  std::array<char, 1 << 16> bytes{};
  for (ssize_t size = 0; (size = read(from, bytes.data(), bytes.size())) > 0;) {
    if (!WriteAll(to, {bytes.data(), static_cast<size_t>(size)}).ok()) return;
  }
}

absl::StatusOr<Descriptor> ConnectSystemDaemon() {
  // It sits outside Slurm's allocation.
  if (!Getenv("SLURM_JOB_ID").empty()) return absl::UnavailableError("inside a job");
  const std::string path = Getenv("GPUCMP_SOCKET");
  return ConnectUnix(path.empty() ? "/run/gpucmp/gpucmp.sock" : path);
}

}  // namespace

absl::Status ServeRelay() {
  absl::StatusOr<Descriptor> daemon = ConnectSystemDaemon();
  std::string greeting = kNode + Getenv("SLURMD_NODENAME");
  greeting += daemon.ok() ? kToSystem : kToPrivate;
  if (!daemon.ok()) daemon = ConnectPrivateDaemon();
  RETURN_IF_ERROR(daemon.status());
  RETURN_IF_ERROR(WriteAll(STDOUT_FILENO, greeting));
  std::thread([fd = daemon->get()] {
    Pump(STDIN_FILENO, fd);
    shutdown(fd, SHUT_RDWR);
  }).detach();
  Pump(daemon->get(), STDOUT_FILENO);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Relay>> Relay::Start(const std::vector<std::string>& command,
                                                    const std::string& host, const char* remedy,
                                                    const std::function<void()>& while_queued) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return SystemError("cannot make a socket");
  Descriptor near(ends[0]);
  Descriptor far(ends[1]);
  const Descriptor log(memfd_create("relay-log", MFD_CLOEXEC));
  // Once it runs, a job ends with its input.
  std::optional<Lifeline> lifeline;
  std::vector<int> descriptors = {far.get(), far.get(), log.get()};
  if (while_queued) descriptors.push_back(lifeline.emplace().far_end());
  ASSIGN_OR_RETURN(const pid_t pid, StartTool(command, descriptors));
  if (lifeline) lifeline->Arm(pid);
  far = Descriptor();
  std::unique_ptr<Relay> relay(new Relay(pid, std::move(near)));
  absl::Status status = relay->AwaitGreeting(while_queued);
  if (status.ok()) return relay;
  relay.reset();
  if (absl::IsCancelled(status)) return status;
  const std::string said = SaidIn(log);
  return absl::Status(
      status.code(),
      absl::StrCat(host, ": ", command[0], " ", status.message(), said.empty() ? "" : ": ", said,
                   said.contains("not found") ? absl::StrCat("; ", remedy) : ""));
}

// Byte by byte, since what follows the greeting is gRPC's.
absl::Status Relay::AwaitGreeting(const std::function<void()>& while_queued) {
  Stopwatch stopwatch;
  std::string heard;
  while (!heard.ends_with(kToSystem) && !heard.ends_with(kToPrivate)) {
    if (Abandoned()) return absl::CancelledError("interrupted");
    if (while_queued && stopwatch.Seconds() > 1) {
      stopwatch.Lap();
      while_queued();
    }
    if ((!while_queued && stopwatch.Seconds() > kGreetingS) || heard.size() > kMostNoiseBytes)
      return absl::UnavailableError(absl::StrCat("reached no gpucmp in ", kGreetingS, "s"));
    pollfd readable{socket_.get(), POLLIN, 0};
    if (poll(&readable, 1, 100) <= 0) continue;
    char byte = 0;
    if (read(socket_.get(), &byte, 1) != 1) return absl::UnavailableError("failed");
    heard += byte;
  }
  reaches_private_ = heard.ends_with(kToPrivate);
  RE2::PartialMatch(heard, absl::StrCat(kNode, R"((\S+))"), &node_);
  if (while_queued) job_input_ = Descriptor(fcntl(socket_.get(), F_DUPFD_CLOEXEC, 0));
  return absl::OkStatus();
}

Relay::~Relay() {
  // A job that a signal ends is accounted as failed.
  if (job_input_.valid() && shutdown(job_input_.get(), SHUT_WR) == 0) {
    for (const Stopwatch stopwatch; stopwatch.Seconds() < kFarewellS;) {
      if (waitpid(pid_, nullptr, WNOHANG) != 0) return;
      absl::SleepFor(absl::Milliseconds(2));
    }
  }
  // Its group holds what it has started, such as a ProxyCommand.
  kill(-pid_, SIGTERM);
  kill(-pid_, SIGCONT);
  waitpid(pid_, nullptr, 0);
}

}  // namespace gpucmp
