#pragma once

#include "server/backend/backend.h"

namespace gpucmp {

// Backend::Build() for a source that may have headers. It writes them under the current folder,
// where both compilers find them by the usual rules, and gives the log the user's paths.
absl::StatusOr<Program> BuildWithHeaders(Backend& backend, const v1::ProgramSource& source,
                                         const v1::ProgramImage* earlier);

}  // namespace gpucmp
