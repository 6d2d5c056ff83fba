#pragma once

#include "server/backend/host.h"

namespace gpucmp {

// Starts both APIs' drivers and lists their devices. It creates no context.
Host DiscoverHost();

}  // namespace gpucmp
