#pragma once

#include <filesystem>

#include "client/commands/commands.h"
#include "client/data/input_files.h"
#include "common/job/job_file.h"

namespace gpucmp {

// Which files a job may name. With --on they leave for another's daemon, and the job may be a
// stranger's. Then it gets only what lies under its own folder or the git work tree that holds it,
// and is not hidden there, or what lies under a folder of --allow. Links count by where they lead.
PathCheck BoundsOf(const std::filesystem::path& job_file, const Options& options);

FileReader ReaderWithin(PathCheck bounds);

}  // namespace gpucmp
