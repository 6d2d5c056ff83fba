#pragma once

#include <functional>
#include <optional>
#include <string>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// Reads a device's clocks and throttling; gives nothing where they cannot be read.
using TelemetryReader = std::function<std::optional<v1::Telemetry>()>;

// The reader of the device with this UUID. It only ever reads from the driver.
TelemetryReader OpenTelemetry(const std::string& uuid);

}  // namespace gpucmp
