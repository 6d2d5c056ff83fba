// What NVIDIA's management library tells. Nothing here changes a setting. Thread-safe.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Starts the library, which the first use would do otherwise.
void StartNvml();

// Reads a device's clocks and throttling; gives nothing where they cannot be read.
using TelemetryReader = std::function<std::optional<v1::Telemetry>()>;

TelemetryReader OpenTelemetry(const std::string& uuid);

// Both are empty for a device that NVML does not know.
v1::DeviceState ReadState(const std::string& uuid);
v1::Surroundings ReadSurroundings(const std::string& uuid);

// The UUIDs of all MIG instances and whole GPUs; none unless some GPU is in MIG mode.
std::vector<std::string> ListPartitions();

}  // namespace gpucmp
