#include "client/commands/commands.h"
#include "client/farm/daemon.h"
#include "client/report/inventory.h"
#include "client/report/run_file.h"
#include "common/status_macros.h"

namespace gpucmp {

absl::StatusOr<Exit> DevicesCommand(const Options& options) {
  return OnEachDaemon(options, [&](const Daemon& daemon, bool several) -> absl::StatusOr<Reply> {
    ASSIGN_OR_RETURN(const v1::ListDevicesResponse response, daemon.ListDevices());
    const v1::Inventory& inventory = response.inventory();
    const bool sound = !inventory.devices().empty() && inventory.unusable_gpu().empty();
    return Reply{inventory.host(),
                 options.json ? ToJson(inventory) : RenderInventory(inventory, several),
                 sound ? Exit::kOk : Exit::kIncomplete};
  });
}

}  // namespace gpucmp
