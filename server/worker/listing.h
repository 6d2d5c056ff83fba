#pragma once

#include "server/worker/variant.h"
#include "server/worker/warm_device.h"

namespace gpucmp {

// The result of a plan with the setting `list_kernels`.
v1::Result ListKernels(const v1::Plan& plan, WarmDevice& device, const Announce& announce);

}  // namespace gpucmp
