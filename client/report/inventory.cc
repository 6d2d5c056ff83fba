#include "client/report/inventory.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/api.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {

std::string RenderInventory(const v1::Inventory& inventory, bool alike) {
  std::string text = absl::StrCat(inventory.host(), ": gpucmpd ", inventory.gpucmp_version(), ", ",
                                  Plural(inventory.devices_size(), "device"), "\n");
  if (!inventory.unusable_gpu().empty())
    absl::StrAppend(&text, "\n  BROKEN: ", inventory.unusable_gpu(), "\n");
  if (!inventory.no_sandbox().empty()) {
    absl::StrAppend(&text, "\n  NO SANDBOX: ", inventory.no_sandbox(),
                    ". Only the daemon's owner may submit source.\n");
  }
  for (const v1::Device& device : inventory.devices()) {
    absl::StrAppendFormat(&text, "\n  %d  %s (%s), driver %s\n     %s%s, %s\n", device.index(),
                          device.name(), device.kind() == v1::Device::GPU ? "GPU" : "CPU",
                          device.driver(), alike ? "" : device.uuid() + ", ",
                          Plural(device.compute_units(), "compute unit"),
                          FormatBytes(static_cast<double>(device.memory_bytes())));
    for (const v1::ApiSupport& support : device.apis()) {
      absl::StrAppendFormat(
          &text, "     %-7s %s\n", ApiName(support.api()),
          support.state() == v1::ApiSupport::READY
              ? absl::StrCat("ready: ", support.version(), "; ", support.compiler())
              : absl::StrCat(support.state() == v1::ApiSupport::BROKEN ? "BROKEN: " : "skipped: ",
                             support.reason()));
      for (const v1::Toolkit& toolkit : support.toolkits()) {
        absl::StrAppend(&text, "             toolkit ", toolkit.version(), ": ", toolkit.nvrtc(),
                        ", ", toolkit.nvcc().empty() ? "no nvcc" : toolkit.nvcc(), "\n");
      }
    }
  }
  return text;
}

}  // namespace gpucmp
