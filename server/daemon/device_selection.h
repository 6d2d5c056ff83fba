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

}  // namespace gpucmp
