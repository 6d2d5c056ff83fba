#include "client/farm/relay.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/farm/interrupt.h"
#include "client/farm/private_daemon.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/process.h"
#include "common/socket.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "common/text.h"

namespace gpucmp {
namespace {

// Whatever a shell's start-up files print comes before these, and is skipped.
constexpr std::string_view kToSystem = "\ngpucmp relay 1: system\n";
constexpr std::string_view kToPrivate = "\ngpucmp relay 1: private\n";
constexpr size_t kMostNoiseBytes = 1 << 16;
constexpr int kGreetingS = 20;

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
  const std::string_view greeting = daemon.ok() ? kToSystem : kToPrivate;
  if (!daemon.ok()) daemon = ConnectPrivateDaemon();
  RETURN_IF_ERROR(daemon.status());
  RETURN_IF_ERROR(WriteAll(STDOUT_FILENO, {greeting.data(), greeting.size()}));
  std::thread([fd = daemon->get()] {
    Pump(STDIN_FILENO, fd);
    shutdown(fd, SHUT_RDWR);
  }).detach();
  Pump(daemon->get(), STDOUT_FILENO);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Relay>> Relay::Start(const std::vector<std::string>& command,
                                                    const std::string& host) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return SystemError("cannot make a socket");
  Descriptor near(ends[0]);
  Descriptor far(ends[1]);
  const Descriptor log(memfd_create("relay-log", MFD_CLOEXEC));
  // env looks the command up on the user's path.
  std::vector<std::string> words = {"/usr/bin/env"};
  words.append_range(command);
  ASSIGN_OR_RETURN(const pid_t pid,
                   Spawn(words, WholeEnvironment(), {far.get(), far.get(), log.get()}));
  far = Descriptor();
  std::unique_ptr<Relay> relay(new Relay(pid, std::move(near)));
  const absl::Status status = relay->AwaitGreeting();
  if (status.ok()) return relay;
  relay.reset();
  const std::string said =
      ReadFile(absl::StrCat("/proc/self/fd/", log.get()), 1 << 16).value_or("");
  const std::string line =
      absl::StrReplaceAll(absl::StripAsciiWhitespace(said), {{"\r", ""}, {"\n", " / "}});
  return absl::Status(
      status.code(),
      absl::StrCat(host, ": ", command[0], " ", status.message(), line.empty() ? "" : ": ",
                   Shorten(Printable(line), 500),
                   line.contains("not found")
                       ? "; put gpucmp on the path there, or write its path after the host"
                       : ""));
}

// Byte by byte, since what follows the greeting is gRPC's.
absl::Status Relay::AwaitGreeting() {
  const Stopwatch stopwatch;
  std::string heard;
  while (!heard.ends_with(kToSystem) && !heard.ends_with(kToPrivate)) {
    if (Abandoned()) return absl::CancelledError("was interrupted");
    if (stopwatch.Seconds() > kGreetingS || heard.size() > kMostNoiseBytes)
      return absl::UnavailableError(absl::StrCat("reached no gpucmp in ", kGreetingS, "s"));
    pollfd readable{socket_.get(), POLLIN, 0};
    if (poll(&readable, 1, 100) <= 0) continue;
    char byte = 0;
    if (read(socket_.get(), &byte, 1) != 1) return absl::UnavailableError("failed");
    heard += byte;
  }
  reaches_private_ = heard.ends_with(kToPrivate);
  return absl::OkStatus();
}

// Its group holds what it has started, such as a ProxyCommand.
Relay::~Relay() {
  kill(-pid_, SIGTERM);
  kill(-pid_, SIGCONT);
  waitpid(pid_, nullptr, 0);
}

}  // namespace gpucmp
