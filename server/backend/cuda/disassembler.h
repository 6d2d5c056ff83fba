#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gpucmp/v1/device.pb.h"

namespace gpucmp {

// The listing by the first toolkit's nvdisasm that can read `cubin`. It needs no GPU, and keeps a
// file in the current folder while it runs. Thread-safe.
absl::StatusOr<std::string> DisassembleCubin(const std::vector<v1::Toolkit>& toolkits,
                                             const std::string& cubin);

}  // namespace gpucmp
