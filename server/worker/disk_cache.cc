#include "server/worker/disk_cache.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "common/environment.h"
#include "common/files.h"
#include "common/hash.h"

namespace gpucmp {

namespace fs = std::filesystem;

DiskCache DiskCache::ForUser() {
  const fs::path cache = Getenv("XDG_CACHE_HOME");
  const fs::path base = cache.is_absolute() ? cache : fs::path(Getenv("HOME")) / ".cache";
  return {base.is_absolute() ? base / "gpucmp/programs" : fs::path(), uintmax_t{256} << 20};
}

std::optional<v1::ProgramImage> DiskCache::Find(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  // An entry is a checksum as long as the key, then the image: damaged machine code must not run.
  const std::string entry = ReadFile(folder_ / key, capacity_bytes_).value_or("");
  const std::string bytes = entry.substr(std::min(entry.size(), key.size()));
  v1::ProgramImage image;
  if (!entry.starts_with(HashName(bytes)) || !image.ParseFromString(bytes)) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(folder_ / key, fs::file_time_type::clock::now(), ignored);
  return image;
}

void DiskCache::Store(const std::string& key, const v1::ProgramImage& image) const {
  if (folder_.empty()) return;
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  fs::permissions(folder_, fs::perms::owner_all, ignored);
  const std::string bytes = image.SerializeAsString();
  absl::StatusOr<PendingFile> file = PendingFile::Create(folder_ / key);
  if (file.ok() && file->Append(HashName(bytes) + bytes).ok()) file->Publish().IgnoreError();
  Trim();
}

void DiskCache::Trim() const {
  std::vector<std::tuple<fs::file_time_type, uintmax_t, fs::path>> entries;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, error)) {
    const uintmax_t size = entry.file_size(error);
    // Every file takes at least a block, and this bounds their number.
    constexpr uintmax_t kSmallest = 64 << 10;
    if (!error)
      entries.emplace_back(entry.last_write_time(error), std::max(size, kSmallest), entry.path());
  }
  std::ranges::sort(entries, std::greater());
  uintmax_t total = 0;
  for (const auto& [time, size, path] : entries) {
    total += size;
    if (total > capacity_bytes_) fs::remove(path, error);
  }
}

}  // namespace gpucmp
