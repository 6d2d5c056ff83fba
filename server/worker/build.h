#pragma once

#include "server/worker/variant.h"

namespace gpucmp {

// Gives `variant` its program and holds its launches against the kernels, or rules it out.
void Build(Variant& variant);

}  // namespace gpucmp
