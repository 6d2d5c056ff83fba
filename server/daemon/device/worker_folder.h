#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gpucmp {

// The folder under which a daemon keeps its workers' folders, made if need be.
absl::StatusOr<std::filesystem::path> FindCacheFolder();

// One worker's use of the only folder that it can write. All workers of a tenant share it, and it
// outlives them, so that their compilers' caches do. The last to leave empties an overgrown one.
class WorkerFolder {
 public:
  static absl::StatusOr<std::unique_ptr<WorkerFolder>> Open(const std::filesystem::path& path);
  WorkerFolder(const WorkerFolder&) = delete;
  WorkerFolder& operator=(const WorkerFolder&) = delete;
  ~WorkerFolder();

  const std::filesystem::path& path() const { return path_; }

  // Says that the disk is full, or is empty if it is not. Drivers fail on a full disk without
  // naming it, and leave half-written files behind, so the folder will then be emptied.
  std::string CheckDisk();

 private:
  WorkerFolder(std::filesystem::path path, Descriptor lock)
      : path_(std::move(path)), lock_(std::move(lock)) {}

  std::filesystem::path path_;
  Descriptor lock_;
  bool spoilt_ = false;
};

}  // namespace gpucmp
