#include <algorithm>

#include "client/commands/commands.h"
#include "client/report/queue.h"
#include "client/report/run_file.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {

absl::StatusOr<Exit> StatusCommand(const Options& options) {
  return OnEachDaemon(
      options, [&](const Daemon& daemon, bool /*several*/) -> absl::StatusOr<Reply> {
        ASSIGN_OR_RETURN(const v1::GetStatusResponse status, daemon.GetStatus());
        const bool stuck = std::ranges::contains(status.devices(), v1::DeviceStatus::QUARANTINED,
                                                 &v1::DeviceStatus::state);
        return Reply{OneLine(status.host()), options.json ? ToJson(status) : RenderStatus(status),
                     stuck ? Exit::kIncomplete : Exit::kOk};
      });
}

}  // namespace gpucmp
