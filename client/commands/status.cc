#include "client/commands/commands.h"
#include "client/report/console.h"
#include "client/report/queue.h"
#include "client/report/run_file.h"
#include "common/status_macros.h"

namespace gpucmp {

absl::StatusOr<Exit> StatusCommand(const Options& options) {
  return OnEachDaemon(options, [&](const Daemon& daemon) -> absl::StatusOr<Exit> {
    ASSIGN_OR_RETURN(const v1::GetStatusResponse status, daemon.GetStatus());
    RETURN_IF_ERROR(Print(options.json ? ToJson(status) : RenderStatus(status)));
    for (const v1::DeviceStatus& device : status.devices()) {
      if (device.state() == v1::DeviceStatus::QUARANTINED) return Exit::kIncomplete;
    }
    return Exit::kOk;
  });
}

}  // namespace gpucmp
