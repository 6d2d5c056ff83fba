#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Compiled programs that outlive the worker, least recently used first out. Several processes may
// share a folder. A cache that cannot be read or written only makes builds slower, so nothing
// here fails.
class DiskCache {
 public:
  // With an empty `folder` nothing is kept.
  explicit DiskCache(std::filesystem::path folder, uintmax_t capacity_bytes = 256 << 20)
      : folder_(std::move(folder)), capacity_bytes_(capacity_bytes) {}

  std::optional<v1::ProgramImage> Find(const std::string& key) const;
  void Store(const std::string& key, const v1::ProgramImage& image) const;

 private:
  void Trim() const;

  std::filesystem::path folder_;
  uintmax_t capacity_bytes_;
};

}  // namespace gpucmp
