#pragma once

#include "server/backend/host.h"

namespace gpucmp {

// Starts both APIs' drivers and lists their devices. It creates no context.
Host DiscoverHost();

// What the daemon is told of `host`.
v1::Discovery Describe(const Host& host);

}  // namespace gpucmp
