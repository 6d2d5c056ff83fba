#pragma once

#include <string>

#include "gpucmp/v1/device.pb.h"

namespace gpucmp {

// A host's devices for a terminal, each with its driver and what each API can do with it.
std::string RenderInventory(const v1::Inventory& inventory);

}  // namespace gpucmp
