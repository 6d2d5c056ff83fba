#pragma once

#include "server/backend/host.h"

namespace gpucmp {

// Starts both APIs' drivers and lists their devices. It creates no context.
Host DiscoverHost();

// Starts one API's driver alone, and finds one device.
absl::StatusOr<BackendFactory> DiscoverOne(v1::Api api, const std::string& uuid);

// What the daemon is told of `host`.
v1::Discovery Describe(const Host& host);

}  // namespace gpucmp
