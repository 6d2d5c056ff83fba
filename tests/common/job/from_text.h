#pragma once

#include <string>

#include "common/job/job_file.h"

namespace gpucmp {

// Loads `text` as dir/job.toml. Every source whose name starts with "k" exists and holds its path.
inline absl::StatusOr<v1::Job> JobFromText(const std::string& text) {
  return LoadJobFile("dir/job.toml",
                     [&](const std::filesystem::path& path, size_t) -> absl::StatusOr<std::string> {
                       if (path == "dir/job.toml") return text;
                       if (path.filename().string().starts_with("k")) return path.string();
                       return absl::NotFoundError("cannot read " + path.string());
                     });
}

}  // namespace gpucmp
