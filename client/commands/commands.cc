#include "client/commands/commands.h"

#include "client/report/console.h"
#include "common/status_macros.h"

namespace gpucmp {

absl::StatusOr<Exit> OnEachDaemon(const Options& options,
                                  absl::FunctionRef<absl::StatusOr<Exit>(const Daemon&)> each) {
  ASSIGN_OR_RETURN(const std::vector<Daemon> daemons, Daemon::Resolve(options.targets));
  Exit exit = Exit::kOk;
  for (const Daemon& daemon : daemons) {
    const absl::StatusOr<Exit> own = each(daemon);
    if (!own.ok()) Note(own.status().message());
    exit = Combine(exit, own.value_or(ExitFor(own.status())));
  }
  return exit;
}

}  // namespace gpucmp
