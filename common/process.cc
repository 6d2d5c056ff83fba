#include "common/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/descriptor.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

absl::StatusOr<pid_t> Spawn(const std::vector<std::string>& command,
                            const std::map<std::string, std::string>& environment,
                            const std::vector<int>& descriptors, bool apart) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  };

  const int count = static_cast<int>(descriptors.size());
  std::vector<Descriptor> copies;
  for (int target = 0; target < count; ++target) {
    if (descriptors[target] < 0) {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
      continue;
    }
    // A copy above all targets cannot be overwritten before its turn.
    copies.emplace_back(fcntl(descriptors[target], F_DUPFD_CLOEXEC, count));
    posix_spawn_file_actions_adddup2(&actions, copies.back().get(), target);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, count);
  if (apart) posix_spawn_file_actions_addchdir_np(&actions, "/");

  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(
      &attributes, static_cast<int16_t>((apart ? POSIX_SPAWN_SETSID : 0) | POSIX_SPAWN_SETSIGMASK |
                                        POSIX_SPAWN_SETSIGDEF));

  std::vector<std::string> arguments = command;
  std::vector<std::string> variables;
  variables.reserve(environment.size());
  for (const auto& [name, value] : environment) variables.push_back(absl::StrCat(name, "=", value));
  pid_t pid = 0;
  const int error = posix_spawn(&pid, command[0].c_str(), &actions, &attributes,
                                Pointers(arguments).data(), Pointers(variables).data());
  if (error != 0) {
    return absl::UnavailableError(
        absl::StrCat("cannot start ", command[0], ": ", std::generic_category().message(error)));
  }
  return pid;
}

absl::StatusOr<Finished> RunToEnd(const std::vector<std::string>& command,
                                  const std::map<std::string, std::string>& environment,
                                  size_t limit) {
  const Descriptor log(memfd_create("output", MFD_CLOEXEC));
  ASSIGN_OR_RETURN(const pid_t pid,
                   Spawn(command, environment, {-1, log.get(), log.get()}, /*apart=*/false));
  Finished done;
  while (waitpid(pid, &done.wait_status, 0) < 0 && errno == EINTR) {
  }
  done.output.resize(std::min<size_t>(std::max<off_t>(lseek(log.get(), 0, SEEK_END), 0), limit));
  done.output.resize(
      std::max<ssize_t>(pread(log.get(), done.output.data(), done.output.size(), 0), 0));
  return done;
}

std::string DescribeExit(int wait_status) {
  if (WIFEXITED(wait_status)) return absl::StrCat("exited with status ", WEXITSTATUS(wait_status));
  const char* name = sigabbrev_np(WTERMSIG(wait_status));
  return name == nullptr ? "was killed by a signal" : absl::StrCat("was killed by SIG", name);
}

}  // namespace gpucmp
