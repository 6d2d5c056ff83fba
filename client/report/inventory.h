#pragma once

#include <string>

#include "gpucmp/v1/device.pb.h"

namespace gpucmp {

// A host's devices for a terminal, each with its driver and what each API can do with it.
// With `alike` it leaves out the UUIDs, so that hosts of one make get the same text.
std::string RenderInventory(const v1::Inventory& inventory, bool alike);

}  // namespace gpucmp
