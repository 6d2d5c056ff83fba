#pragma once

#include <span>
#include <string>

#include "server/worker/buffer.h"

namespace gpucmp {

// The values of an output, and whose they are.
struct Values {
  std::string owner;
  const Buffer* on_device = nullptr;
  std::span<const std::byte> on_host;  // Where that is null.
};

struct Agreement {
  std::string difference;  // Where they differ; empty if they do not.
  std::string doubt;       // Why agreeing shows nothing; empty if it shows something.
};

// Compares two outputs field by field, as `plan` asks. Unless that is by sums, they have one size.
absl::StatusOr<Agreement> CompareValues(const v1::BufferPlan& plan, const Values& expected,
                                        const Values& found);

}  // namespace gpucmp
