#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gpucmp/v1/device.pb.h"

namespace gpucmp {

// The one or more devices that a request's `device` and `every_gpu` name. Otherwise
// FailedPrecondition, with what the host has.
absl::StatusOr<std::vector<v1::Device>> SelectDevices(const v1::Inventory& inventory,
                                                      const std::string& selector, bool every_gpu);

// Tells a device from all others of a farm. Only NVIDIA's UUIDs do that by themselves: others may
// be made from a name.
std::string DeviceKey(const std::string& host, const v1::Device& device);

// That key, for a device whose UUID may be the same on other hosts.
std::string KeyOnHost(const std::string& host, const std::string& uuid);

}  // namespace gpucmp
