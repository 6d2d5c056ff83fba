// The worker's confinement. docs/security.md says what it protects and what not.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/status.h"

namespace gpucmp {

// Makes a worker confine itself.
inline constexpr const char* kConfineFlag = "--confine";
// The same, with Privilege::kCounters.
inline constexpr const char* kConfineCountingFlag = "--confine-counting";

enum class Privilege {
  kNone,
  // It keeps CAP_PERFMON if it has that, by which NVIDIA's driver knows who may read counters.
  kCounters
};

// Why workers cannot be confined, or must not be; empty if they can.
std::string WhyNoSandbox();

// Confines this process and all that it starts, for good. It can then write only in `own_folder`.
// Call it before starting any thread, since Landlock binds only the calling one.
absl::Status Confine(const std::filesystem::path& own_folder, Privilege privilege);

}  // namespace gpucmp
