#include "client/commands/commands.h"
#include "client/farm/daemon.h"
#include "client/report/console.h"
#include "client/report/inventory.h"
#include "client/report/run_file.h"
#include "common/status_macros.h"

namespace gpucmp {

absl::StatusOr<Exit> DevicesCommand(const Options& options) {
  ASSIGN_OR_RETURN(const std::vector<Daemon> daemons, Daemon::Resolve(options.targets));
  Exit exit = Exit::kOk;
  for (const Daemon& daemon : daemons) {
    const absl::StatusOr<v1::ListDevicesResponse> response = daemon.ListDevices();
    if (!response.ok()) {
      Note(response.status().message());
      exit = Combine(exit, ExitFor(response.status()));
      continue;
    }
    const v1::Inventory& inventory = response->inventory();
    RETURN_IF_ERROR(Print(options.json ? ToJson(inventory) : RenderInventory(inventory)));
    if (inventory.devices().empty() || !inventory.unusable_gpu().empty())
      exit = Combine(exit, Exit::kIncomplete);
  }
  return exit;
}

}  // namespace gpucmp
