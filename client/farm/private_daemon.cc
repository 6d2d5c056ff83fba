#include "client/farm/private_daemon.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "client/farm/interrupt.h"
#include "client/farm/slurm.h"
#include "client/farm/tool.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/hash.h"
#include "common/process.h"
#include "common/socket.h"
#include "common/status_macros.h"
#include "common/units.h"

namespace gpucmp {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<fs::path> SocketFolder() {
  // After su, and in many Slurm jobs, the variable names a folder that is another's or is gone.
  const fs::path runtime = Getenv("XDG_RUNTIME_DIR");
  struct stat info{};
  const bool usable =
      runtime.is_absolute() && stat(runtime.c_str(), &info) == 0 && info.st_uid == geteuid();
  fs::path folder = usable ? runtime / "gpucmp" : FolderInTmp();
  // Whoever can put a socket there would be sent the user's sources.
  if (const absl::Status status = MakeOwnFolder(folder); !status.ok()) {
    return absl::Status(status.code(), absl::StrCat(status.message(), ", or set XDG_RUNTIME_DIR"));
  }
  return folder;
}

std::string SocketName() {
  // Each login has a cgroup of its own, with the limits of all others.
  std::string cgroup = ReadFile("/proc/self/cgroup", 1 << 16).value_or("");
  RE2::GlobalReplace(&cgroup, R"(/session-\w+\.scope)", "/session");
  const std::string key =
      absl::StrJoin({FileIdentity(DaemonProgram()), FileIdentity(WorkerProgram()),
                     absl::StrJoin(DaemonEnvironment(), "\n", absl::PairFormatter("=")), cgroup,
                     Getenv("SLURM_JOB_ID"), Getenv("SLURM_STEP_ID"), absl::StrCat(SlurmTask())},
                    "\n");
  return HashName(key).substr(0, 12) + ".sock";
}

absl::StatusOr<Descriptor> StartAndConnect(const std::string& path) {
  std::string idle_time = Getenv("GPUCMP_IDLE_TIME");
  if (idle_time.empty()) idle_time = "5m";
  RETURN_IF_ERROR(ParseSeconds(idle_time, "GPUCMP_IDLE_TIME").status());
  // The daemon must not hold this process's streams open, or a pipeline would wait for it.
  const Descriptor log(memfd_create("gpucmpd-log", MFD_CLOEXEC));
  std::vector<std::string> command = {
      DaemonProgram(), "--listen=unix:" + path, "--idle-time=" + idle_time,
      "--release-after=" + idle_time,
      Getenv("SLURM_JOB_ID").empty() ? "--role=private" : "--role=allocated"};
  // Without cgroups, Slurm would lose track of a daemon in a session of its own.
  command.push_back(absl::StrCat("--ends-with=", SlurmTask()));
  if (const std::string node = Getenv("SLURMD_NODENAME"); !node.empty())
    command.push_back("--name=" + node);
  ASSIGN_OR_RETURN(const pid_t pid, Spawn(command, DaemonEnvironment(), {-1, -1, log.get()}));
  // This lasts a few milliseconds, unless a stopped daemon is still finishing a job.
  while (!Abandoned()) {
    if (absl::StatusOr<Descriptor> socket = ConnectUnix(path); socket.ok()) return socket;
    if (int status = 0; waitpid(pid, &status, WNOHANG) != 0) {
      return absl::FailedPreconditionError(
          absl::StrCat("the private daemon ", DescribeExit(status), ": ", SaidIn(log)));
    }
    absl::SleepFor(absl::Milliseconds(1));
  }
  return absl::CancelledError("interrupted");
}

}  // namespace

absl::StatusOr<Descriptor> ConnectPrivateDaemon() {
  ASSIGN_OR_RETURN(const fs::path folder, SocketFolder());
  const std::string path = folder / SocketName();
  if (absl::StatusOr<Descriptor> socket = ConnectUnix(path); !absl::IsUnavailable(socket.status()))
    return socket;
  // One client starts the daemon; the others find it when their turn comes.
  const Descriptor turn(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  flock(turn.get(), LOCK_EX);
  if (absl::StatusOr<Descriptor> socket = ConnectUnix(path); socket.ok()) return socket;
  return StartAndConnect(path);
}

absl::StatusOr<std::vector<std::string>> PrivateSockets() {
  ASSIGN_OR_RETURN(const fs::path folder, SocketFolder());
  std::vector<std::string> sockets;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.is_socket(ignored)) sockets.push_back(entry.path());
  }
  return sockets;
}

}  // namespace gpucmp
