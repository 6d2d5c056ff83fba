#include "common/device_selection.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/api.h"
#include "common/text.h"

namespace gpucmp {
namespace {

using Devices = std::vector<v1::Device>;

template <typename Predicate>
Devices Where(const v1::Inventory& inventory, Predicate predicate) {
  Devices devices;
  std::ranges::copy_if(inventory.devices(), std::back_inserter(devices), predicate);
  return devices;
}

Devices Matching(const v1::Inventory& inventory, const std::string& word) {
  if (word == "all") return {inventory.devices().begin(), inventory.devices().end()};
  if (word == "cpu")
    return Where(inventory, [](auto& device) { return device.kind() == v1::Device::CPU; });
  Devices exact = Where(inventory, [&](const v1::Device& device) {
    return word == absl::StrCat(device.index()) || absl::EqualsIgnoreCase(device.uuid(), word) ||
           (word.size() > 4 && absl::StartsWithIgnoreCase(device.uuid(), word));
  });
  // "1" is an index even where there is none, and never the 1 of "H100".
  if (!exact.empty() || (word.size() < 3 && std::ranges::all_of(word, absl::ascii_isdigit)))
    return exact;
  return Where(inventory, [&](const v1::Device& device) {
    return absl::StrContains(absl::AsciiStrToLower(device.name()), word);
  });
}

}  // namespace

absl::StatusOr<Devices> SelectDevices(const v1::Inventory& inventory, const std::string& selector,
                                      bool every_gpu) {
  const std::string word = absl::AsciiStrToLower(selector);
  // Whoever did not ask for the CPU, or another maker's GPU, must not get its figures instead.
  if (!inventory.unusable_gpu().empty() && (word.empty() || word == "all")) {
    return absl::FailedPreconditionError(inventory.unusable_gpu() +
                                         ". --device chooses another device");
  }
  if (inventory.devices().empty()) {
    return absl::FailedPreconditionError(
        "this host has no CUDA or OpenCL device; install the GPU's driver, or pocl-opencl-icd to "
        "use the CPU");
  }
  if (word.empty()) {
    const Devices gpus =
        Where(inventory, [](auto& device) { return device.kind() == v1::Device::GPU; });
    return every_gpu && !gpus.empty() ? gpus : Devices{inventory.devices(0)};
  }
  if (Devices devices = Matching(inventory, word); !devices.empty()) return devices;
  return absl::NotFoundError(absl::StrCat(
      "no device matches ", Quote(selector), "; this host has ",
      absl::StrJoin(inventory.devices(), ", ", [](std::string* out, const v1::Device& device) {
        absl::StrAppend(out, device.index(), " (", device.name(), ")");
      })));
}

std::string DeviceKey(const std::string& host, const v1::Device& device) {
  const bool nvidia = SupportFor(device, v1::CUDA).state() == v1::ApiSupport::READY ||
                      SupportFor(device, v1::CUDA).state() == v1::ApiSupport::BROKEN;
  return nvidia ? device.uuid() : KeyOnHost(host, device.uuid());
}

std::string KeyOnHost(const std::string& host, const std::string& uuid) {
  return absl::StrCat(uuid, "@", host);
}

}  // namespace gpucmp
