#include "server/daemon/device/worker_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include "absl/strings/str_cat.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

namespace fs = std::filesystem;

bool Overgrown(const fs::path& folder) {
  // Counting each entry as this much at least bounds their number, and the time to count them.
  constexpr uintmax_t kSmallest = 64 << 10;
  uintmax_t total = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code not_a_file;
    const uintmax_t size = entry->file_size(not_a_file);
    total += not_a_file ? kSmallest : std::max(size, kSmallest);
    if (total > uintmax_t{1} << 30) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<fs::path> FindCacheFolder() {
  // A service's user, or a container's, often has no home to write.
  if (const fs::path cache = XdgFolder("XDG_CACHE_HOME", ".cache"); !cache.empty()) {
    std::error_code ignored;
    fs::create_directories(cache, ignored);
    fs::path folder = cache / "gpucmp";
    if (MakeOwnFolder(folder).ok() && access(folder.c_str(), W_OK) == 0) return folder;
  }
  RETURN_IF_ERROR(MakeOwnFolder(FolderInTmp()));
  RETURN_IF_ERROR(MakeOwnFolder(FolderInTmp() / "cache"));
  return FolderInTmp() / "cache";
}

absl::StatusOr<std::unique_ptr<WorkerFolder>> WorkerFolder::Open(const fs::path& path) {
  // Caches get removed under running daemons.
  std::error_code ignored;
  fs::create_directories(path.parent_path().parent_path(), ignored);
  RETURN_IF_ERROR(MakeOwnFolder(path.parent_path()));
  // Beside the folder, where no worker can hold it.
  Descriptor lock(open((path.string() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  flock(lock.get(), LOCK_SH);
  RETURN_IF_ERROR(MakeOwnFolder(path));
  return std::unique_ptr<WorkerFolder>(new WorkerFolder(path, std::move(lock)));
}

WorkerFolder::~WorkerFolder() {
  std::error_code ignored;
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) == 0 && (spoilt_ || Overgrown(path_)))
    fs::remove_all(path_, ignored);
}

std::string WorkerFolder::CheckDisk() {
  // Asking for the room also finds a quota that is used up.
  const Descriptor probe(open(path_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  const int error = probe.valid() ? posix_fallocate(probe.get(), 0, 4 << 20) : errno;
  if (error != ENOSPC && error != EDQUOT) return "";
  spoilt_ = true;
  return absl::StrCat("the disk that holds ", ValidUtf8(path_.parent_path().string()),
                      " on the daemon's host is full; free some of it");
}

}  // namespace gpucmp
