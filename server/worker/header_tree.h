#pragma once

#include "absl/functional/function_ref.h"
#include "server/backend/backend.h"

namespace gpucmp {

// Calls `build` for a source that may have headers. It writes them under the current folder,
// where both compilers find them by the usual rules, and gives the log the user's paths.
absl::StatusOr<Program> BuildWithHeaders(
    const v1::ProgramSource& source,
    absl::FunctionRef<absl::StatusOr<Program>(const v1::ProgramSource&)> build);

}  // namespace gpucmp
