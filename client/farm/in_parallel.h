#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace gpucmp {

// Calls `each` with 0 to `hosts` - 1, in as many threads as the limit on descriptors allows.
void ForEachHost(size_t hosts, absl::FunctionRef<void(size_t)> each);

}  // namespace gpucmp
