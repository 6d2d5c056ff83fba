#include "server/worker/discovery.h"

#include <future>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "common/environment.h"
#include "common/status_macros.h"
#include "server/backend/cuda/devices.h"
#include "server/backend/nvml.h"
#include "server/backend/opencl/devices.h"

namespace gpucmp {
namespace {

constexpr const char* kVisible = "CUDA_VISIBLE_DEVICES";

// A process that is shown one MIG instance sees nothing else, whatever UUID each API gives it.
void NameInstance(std::vector<FoundDevice>& devices) {
  const std::string visible = Getenv(kVisible);
  if (!visible.starts_with("MIG-") || absl::StrContains(visible, ',')) return;
  for (FoundDevice& found : devices) {
    if (found.nvidia) found.device.set_uuid(visible);
  }
}

std::vector<std::string> VisiblePartitions() {
  if (std::getenv(kVisible) == nullptr) return ListPartitions();
  const std::string visible = Getenv(kVisible);
  if (!absl::StrContains(visible, "MIG-") || !absl::StrContains(visible, ',')) return {};
  return absl::StrSplit(visible, ',', absl::SkipEmpty());
}

}  // namespace

Host DiscoverHost() {
  // Each driver takes a tenth of a second or more to start.
  const std::jthread nvml(StartNvml);
  auto finding_cuda = std::async(std::launch::async, FindCudaDevices);
  std::vector<FoundDevice> opencl = FindOpenClDevices();
  absl::StatusOr<std::vector<FoundDevice>> cuda = finding_cuda.get();
  NameInstance(opencl);
  if (cuda.ok()) NameInstance(*cuda);
  return JoinDevices(cuda, opencl, NvidiaPresent());
}

absl::StatusOr<BackendFactory> DiscoverOne(v1::Api api, const std::string& uuid) {
  ASSIGN_OR_RETURN(std::vector<FoundDevice> devices,
                   api == v1::CUDA ? FindCudaDevices() : FindOpenClDevices());
  NameInstance(devices);
  for (const FoundDevice& found : devices) {
    if (found.device.uuid() == uuid && found.open) return found.open;
  }
  return absl::UnavailableError("the driver no longer lists the device");
}

v1::Discovery Describe(const Host& host) {
  v1::Discovery discovery;
  *discovery.mutable_inventory() = host.inventory;
  for (const std::string& uuid : VisiblePartitions()) discovery.add_partitions(uuid);
  return discovery;
}

}  // namespace gpucmp
