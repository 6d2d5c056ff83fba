#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/job/job_file.h"

namespace gpucmp {

// The files that `content`, the text of `source`, includes directly or not, found as a compiler
// would find them beside the including file, beside `source` and in `include_dirs`. It follows
// every #include with a relative name, whatever #if it stands in. What it does not find is left to
// the compiler, which may have it.
absl::StatusOr<v1::Headers> FindHeaders(const std::filesystem::path& source,
                                        const std::string& content,
                                        std::vector<std::filesystem::path> include_dirs,
                                        const FileReader& read);

}  // namespace gpucmp
