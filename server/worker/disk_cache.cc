#include "server/worker/disk_cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "common/files.h"
#include "common/hash.h"

namespace gpucmp {

namespace fs = std::filesystem;

std::optional<v1::ProgramImage> DiskCache::Find(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  // An entry is a checksum as long as the key, then the image: damaged machine code must not run.
  const std::string entry = ReadFile(folder_ / key, capacity_bytes_).value_or("");
  const std::string bytes = entry.substr(std::min(entry.size(), key.size()));
  v1::ProgramImage image;
  if (!entry.starts_with(HashName(bytes)) || !image.ParseFromString(bytes)) return std::nullopt;
  // By its descriptor, since the sandbox lets no file be touched by name.
  futimens(Descriptor(open((folder_ / key).c_str(), O_RDONLY | O_CLOEXEC)).get(), nullptr);
  return image;
}

void DiskCache::Store(const std::string& key, const v1::ProgramImage& image) const {
  if (folder_.empty()) return;
  const std::string bytes = image.SerializeAsString();
  WriteFile(folder_ / key, HashName(bytes) + bytes).IgnoreError();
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
