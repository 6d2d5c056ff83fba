#include "client/commands/job_bounds.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

namespace fs = std::filesystem;

// Empty if it does not exist.
fs::path Real(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored);
}

fs::path WorkTreeOf(const fs::path& start) {
  std::error_code ignored;
  for (fs::path folder = start; folder.has_relative_path(); folder = folder.parent_path()) {
    if (exists(folder / ".git", ignored)) return folder;
  }
  return start;
}

// Credentials live in .git, .env and, where a home folder is a work tree, .ssh.
bool InPlainView(const fs::path& file, const fs::path& folder) {
  return IsWithin(file, folder) &&
         std::ranges::none_of(file.lexically_relative(folder),
                              [](const fs::path& part) { return part.native().starts_with('.'); });
}

}  // namespace

PathCheck BoundsOf(const fs::path& job_file, const Options& options) {
  if (options.targets.on.empty()) return [](const fs::path& path) { return path; };
  const fs::path folder = Real(job_file.has_parent_path() ? job_file.parent_path() : ".");
  return [job_file, folder, tree = WorkTreeOf(folder),
          allowed = options.allow](const fs::path& path) -> absl::StatusOr<fs::path> {
    fs::path file = Real(path);
    if (file.empty() || path == job_file) return path;
    if (InPlainView(file, folder) || InPlainView(file, tree) ||
        std::ranges::any_of(allowed,
                            [&](const std::string& more) { return IsWithin(file, Real(more)); })) {
      return file;
    }
    return absl::PermissionDeniedError(
        absl::StrCat(file.string(), " is hidden, or outside of the job's folder and its git work ",
                     "tree, so it is not sent to the daemon; if you trust the job, add --allow ",
                     file.parent_path().string()));
  };
}

FileReader ReaderWithin(PathCheck bounds) {
  return [bounds = std::move(bounds)](const fs::path& path,
                                      size_t limit) -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const fs::path file, bounds(path));
    return ReadFile(file, limit);
  };
}

}  // namespace gpucmp
