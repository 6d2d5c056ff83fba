// The sandbox's rules for files, through Landlock.
#pragma once

#include <filesystem>

#include "absl/status/status.h"

namespace gpucmp {

bool HasLandlock();

// Leaves the calling thread ReadablePaths(), the GPUs' device nodes and `own_folder`.
absl::Status RestrictFiles(const std::filesystem::path& own_folder);

}  // namespace gpucmp
