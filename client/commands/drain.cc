#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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

absl::Status CheckLasting(const Daemon& daemon) {
  if (!daemon.route().queued) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "a Slurm job's daemon ends with that; name the node's own in --on");
}

void NameResume(std::string* text, const std::string& reason) {
  *text += reason.empty() ? "resume without --for" : "resume --for " + QuoteForShell(reason);
}

}  // namespace

absl::StatusOr<Exit> DrainCommand(const Options& options) {
  ShowProgress("waiting for running jobs to end");
  return OnEachDaemon(
      options, [&](const Daemon& daemon, bool /*several*/) -> absl::StatusOr<Reply> {
        RETURN_IF_ERROR(CheckLasting(daemon));
        RETURN_IF_ERROR(daemon.Drain(ValidUtf8(options.device), ValidUtf8(options.reason)));
        return Confirm("Drained", daemon);
      });
}

absl::StatusOr<Exit> ResumeCommand(const Options& options) {
  return OnEachDaemon(
      options, [&](const Daemon& daemon, bool /*several*/) -> absl::StatusOr<Reply> {
        RETURN_IF_ERROR(CheckLasting(daemon));
        ASSIGN_OR_RETURN(const v1::ResumeResponse others,
                         daemon.Resume(ValidUtf8(options.device), ValidUtf8(options.reason)));
        if (others.reasons().empty()) return Confirm("Resumed", daemon);
        return Reply{daemon.route().host,
                     absl::StrCat(daemon.route().name, " stays drained until ",
                                  absl::StrJoin(others.reasons(), " and ", NameResume), ".\n")};
      });
}

}  // namespace gpucmp
