#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/job/job_file.h"

namespace gpucmp {

// A reader for a job whose files leave for another's daemon. The job may be a stranger's, so it
// gets only what lies under its own folder or the git work tree that holds it, and is not hidden
// there, or what lies under one of `allowed`. Links count by where they lead.
FileReader WithinBounds(const std::filesystem::path& job_file,
                        const std::vector<std::string>& allowed);

}  // namespace gpucmp
