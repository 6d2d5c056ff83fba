#include "absl/strings/str_cat.h"
#include "client/commands/commands.h"
#include "client/farm/daemon.h"
#include "client/farm/private_daemon.h"
#include "client/report/console.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {

// It ends them all: one that an older build or another terminal started holds GPU memory too.
absl::StatusOr<Exit> StopCommand(const Options& /*options*/) {
  ASSIGN_OR_RETURN(const std::vector<std::string> sockets, PrivateSockets());
  int stopped = 0;
  for (const std::string& socket : sockets) {
    const absl::Status status = Daemon::StopPrivate(socket);
    if (absl::IsUnavailable(status)) continue;
    RETURN_IF_ERROR(status);
    ++stopped;
  }
  RETURN_IF_ERROR(Print(stopped == 0
                            ? "No private daemon was running.\n"
                            : absl::StrCat("Stopped ", Plural(stopped, "private daemon"), ".\n")));
  return Exit::kOk;
}

}  // namespace gpucmp
