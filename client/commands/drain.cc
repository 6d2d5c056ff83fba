#include "absl/strings/str_cat.h"
#include "client/commands/commands.h"
#include "client/report/console.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

Reply Confirm(const char* verb, const Daemon& daemon) {
  const Route& route = daemon.route();
  const char* const limit =
      route.is_private() ? " only; --on names the host's own"
      : daemon.is_private()
          ? ": only your private daemon there, since the host has no other that you can reach"
          : "";
  return {route.host, absl::StrCat(verb, " ", route.name, limit, ".\n")};
}

}  // namespace

absl::StatusOr<Exit> DrainCommand(const Options& options) {
  ShowProgress("waiting for running jobs to end");
  return OnEachDaemon(options,
                      [&](const Daemon& daemon, bool /*several*/) -> absl::StatusOr<Reply> {
                        RETURN_IF_ERROR(daemon.Drain(ValidUtf8(options.device)));
                        return Confirm("Drained", daemon);
                      });
}

absl::StatusOr<Exit> ResumeCommand(const Options& options) {
  return OnEachDaemon(options,
                      [&](const Daemon& daemon, bool /*several*/) -> absl::StatusOr<Reply> {
                        RETURN_IF_ERROR(daemon.Resume(ValidUtf8(options.device)));
                        return Confirm("Resumed", daemon);
                      });
}

}  // namespace gpucmp
