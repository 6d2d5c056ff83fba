#include "client/commands/commands.h"
#include "client/farm/daemon.h"
#include "client/report/console.h"
#include "client/report/inventory.h"
#include "client/report/run_file.h"
#include "common/status_macros.h"

namespace gpucmp {

absl::StatusOr<Exit> DevicesCommand(const Options& options) {
  return OnEachDaemon(options, [&](const Daemon& daemon) -> absl::StatusOr<Exit> {
    ASSIGN_OR_RETURN(const v1::ListDevicesResponse response, daemon.ListDevices());
    const v1::Inventory& inventory = response.inventory();
    RETURN_IF_ERROR(Print(options.json ? ToJson(inventory) : RenderInventory(inventory)));
    const bool sound = !inventory.devices().empty() && inventory.unusable_gpu().empty();
    return sound ? Exit::kOk : Exit::kIncomplete;
  });
}

}  // namespace gpucmp
