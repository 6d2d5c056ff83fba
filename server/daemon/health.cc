#include "server/daemon/health.h"

namespace gpucmp {

std::map<std::string, bool> Health(const v1::GetStatusResponse& status) {
  std::map<std::string, bool> serving;
  bool& daemon = serving[""] = true;
  bool& service = serving["gpucmp.v1.BenchmarkService"] = status.devices().empty();
  for (const v1::DeviceStatus& device : status.devices()) {
    service |= serving[device.uuid()] = device.refusal().empty();
    daemon &= device.state() != v1::DeviceStatus::QUARANTINED;
  }
  return serving;
}

}  // namespace gpucmp
