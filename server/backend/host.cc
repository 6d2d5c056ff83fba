#include "server/backend/host.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/api.h"
#include "common/files.h"

namespace gpucmp {
namespace {

// The entry of an API that did not list the device.
v1::ApiSupport Absent(v1::Api api, const FoundDevice& found, const absl::Status& cuda,
                      bool has_nvidia_gpu) {
  v1::ApiSupport support;
  support.set_api(api);
  support.set_state(found.nvidia ? v1::ApiSupport::BROKEN : v1::ApiSupport::NOT_APPLICABLE);
  if (api == v1::OPENCL) {
    support.set_reason(
        "NVIDIA's OpenCL driver does not list this GPU; install libnvidia-opencl.so.1, which comes "
        "with the driver (in a container, give it the \"compute\" capability)");
  } else if (found.nvidia) {
    support.set_reason(cuda.ok() ? "CUDA does not list this GPU; check CUDA_VISIBLE_DEVICES"
                                 : std::string(cuda.message()));
  } else {
    support.set_reason(
        absl::StrCat("CUDA needs an NVIDIA GPU, and ", absl::IsNotFound(cuda) ? cuda.message()
                                                       : has_nvidia_gpu ? "this device is not one"
                                                                        : "this host has none"));
  }
  return support;
}

}  // namespace

Host JoinDevices(const absl::StatusOr<std::vector<FoundDevice>>& cuda,
                 const std::vector<FoundDevice>& opencl, bool nvidia_present) {
  std::vector<FoundDevice> all = cuda.value_or(std::vector<FoundDevice>());
  for (const v1::Device::Kind kind : {v1::Device::GPU, v1::Device::CPU}) {
    std::ranges::copy_if(opencl, std::back_inserter(all),
                         [&](const FoundDevice& found) { return found.device.kind() == kind; });
  }
  const bool reached = std::ranges::any_of(all, &FoundDevice::nvidia);

  Host host;
  auto& devices = *host.inventory.mutable_devices();
  for (const FoundDevice& found : all) {
    auto known = std::ranges::find(devices, found.device.uuid(), &v1::Device::uuid);
    v1::Device& device = known == devices.end() ? *devices.Add() : *known;
    if (device.apis().empty()) {
      device = found.device;
      device.set_index(devices.size() - 1);
      device.clear_apis();
      for (const v1::Api api : {v1::CUDA, v1::OPENCL}) {
        *device.add_apis() = Absent(api, found, cuda.status(), reached || nvidia_present);
      }
    }
    if (device.driver().empty()) device.set_driver(found.device.driver());
    const v1::ApiSupport& support = found.device.apis(0);
    *std::ranges::find(*device.mutable_apis(), support.api(), &v1::ApiSupport::api) = support;
    host.factories[{device.uuid(), support.api()}] = found.open;
  }
  if (nvidia_present && !reached && !absl::IsNotFound(cuda.status())) {
    host.inventory.set_unusable_gpu(
        absl::StrCat("this host has an NVIDIA GPU that cannot be used: ", cuda.status().message()));
  }
  return host;
}

bool NvidiaPresent() {
  std::error_code error;
  if (std::filesystem::exists("/dev/nvidiactl", error)) return true;
  for (const auto& entry : std::filesystem::directory_iterator("/sys/bus/pci/devices", error)) {
    const auto starts = [&](const char* file, const char* prefix) {
      return absl::StartsWith(ReadFile(entry.path() / file, 64).value_or(""), prefix);
    };
    // NVIDIA's vendor number, and the class of display and 3D controllers.
    if (starts("vendor", "0x10de") && starts("class", "0x03")) return true;
  }
  return false;
}

std::string FormatUuid(absl::string_view prefix, absl::string_view sixteen_bytes) {
  std::string hex = absl::BytesToHexString(sixteen_bytes);
  for (const size_t place : {20, 16, 12, 8}) hex.insert(place, 1, '-');
  return absl::StrCat(prefix, "-", hex);
}

}  // namespace gpucmp
