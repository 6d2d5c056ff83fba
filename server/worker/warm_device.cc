#include "server/worker/warm_device.h"

#include "absl/strings/str_cat.h"
#include "common/api.h"
#include "common/status_macros.h"

namespace gpucmp {

WarmDevice::WarmDevice(const Host& host, v1::Device device, DiskCache disk)
    : host_(host),
      device_(std::move(device)),
      disk_(std::move(disk)),
      telemetry_(OpenTelemetry(device_.uuid())) {}

absl::StatusOr<Runtime*> WarmDevice::Get(v1::Api api) {
  std::unique_ptr<Runtime>& runtime = runtimes_[api];
  if (runtime == nullptr) {
    const auto factory = host_.factories.find({device_.uuid(), api});
    if (factory == host_.factories.end() || !factory->second) {
      return absl::UnavailableError(
          absl::StrCat(ApiName(api), " no longer lists ", device_.name()));
    }
    ASSIGN_OR_RETURN(runtime, Runtime::Open(factory->second, device_, disk_));
  }
  return runtime.get();
}

}  // namespace gpucmp
