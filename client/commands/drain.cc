#include "absl/strings/str_cat.h"
#include "client/commands/commands.h"
#include "client/report/console.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

absl::StatusOr<Exit> Confirm(const char* verb, const Daemon& daemon) {
  RETURN_IF_ERROR(
      Print(absl::StrCat(verb, " ", daemon.name(),
                         daemon.is_private() ? " only; --on names the host's own" : "", ".\n")));
  return Exit::kOk;
}

}  // namespace

absl::StatusOr<Exit> DrainCommand(const Options& options) {
  return OnEachDaemon(options, [&](const Daemon& daemon) -> absl::StatusOr<Exit> {
    ShowProgress("waiting for running jobs to end");
    RETURN_IF_ERROR(daemon.Drain(ValidUtf8(options.device)));
    return Confirm("Drained", daemon);
  });
}

absl::StatusOr<Exit> ResumeCommand(const Options& options) {
  return OnEachDaemon(options, [&](const Daemon& daemon) -> absl::StatusOr<Exit> {
    RETURN_IF_ERROR(daemon.Resume(ValidUtf8(options.device)));
    return Confirm("Resumed", daemon);
  });
}

}  // namespace gpucmp
