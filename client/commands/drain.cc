#include "absl/strings/str_cat.h"
#include "client/commands/commands.h"
#include "client/report/console.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {

absl::StatusOr<Exit> DrainCommand(const Options& options) {
  return OnEachDaemon(options, [&](const Daemon& daemon) -> absl::StatusOr<Exit> {
    ShowProgress("waiting for running jobs to end");
    RETURN_IF_ERROR(daemon.Drain(ValidUtf8(options.device)));
    RETURN_IF_ERROR(Print(absl::StrCat("Drained ", daemon.name(), ".\n")));
    return Exit::kOk;
  });
}

absl::StatusOr<Exit> ResumeCommand(const Options& options) {
  return OnEachDaemon(options, [&](const Daemon& daemon) -> absl::StatusOr<Exit> {
    RETURN_IF_ERROR(daemon.Resume(ValidUtf8(options.device)));
    RETURN_IF_ERROR(Print(absl::StrCat("Resumed ", daemon.name(), ".\n")));
    return Exit::kOk;
  });
}

}  // namespace gpucmp
