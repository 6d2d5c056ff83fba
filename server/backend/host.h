#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "server/backend/backend.h"

namespace gpucmp {

// The devices of this machine, and how to open each in each API that is READY on it.
struct Host {
  v1::Inventory inventory;
  std::map<std::pair<std::string, v1::Api>, BackendFactory> factories;  // By UUID and API.
};

// Joins what the two APIs found into one entry for each physical device, by UUID. An error in
// `cuda` says why CUDA sees no device: NotFound if its driver works and shows none.
// `nvidia_present` says whether the machine has NVIDIA hardware, working or not.
Host JoinDevices(const absl::StatusOr<std::vector<FoundDevice>>& cuda,
                 const std::vector<FoundDevice>& opencl, bool nvidia_present);

// Looks for NVIDIA's device nodes and on the PCI bus, which needs no driver.
bool NvidiaPresent();

// The form in which NVIDIA's tools print a UUID: "GPU-" and five groups of hexadecimal digits.
std::string FormatUuid(absl::string_view prefix, absl::string_view sixteen_bytes);

}  // namespace gpucmp
