#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>

#include "server/backend/backend.h"
#include "server/worker/disk_cache.h"

namespace gpucmp {

struct LoadedProgram {
  Program program;
  std::optional<double> first_launch_ns;  // Set by the first job that launches it.
};

// One backend's loaded programs, by a hash of all that affects them. It keeps the most recently
// used `capacity`; a caller's pointer keeps a program alive beyond that.
class ProgramCache {
 public:
  struct Found {
    std::shared_ptr<LoadedProgram> loaded;
    v1::ColdCosts::BuildOrigin origin = v1::ColdCosts::BUILD_ORIGIN_UNSPECIFIED;
  };

  ProgramCache(Backend& backend, const v1::Device& device, DiskCache disk, size_t capacity);

  // Fails as Backend::Build() does.
  absl::StatusOr<Found> Get(const v1::ProgramSource& source);

  // Puts the program's image into the disk cache, in another thread, where the backend can.
  // `source` must outlive the future. A failure is left for Get() to report.
  std::future<void> CompileAhead(const v1::ProgramSource& source) const;

 private:
  absl::StatusOr<Found> Build(const v1::ProgramSource& source,
                              const std::optional<v1::ProgramImage>& earlier);

  Backend& backend_;
  std::string identity_;
  DiskCache disk_;
  size_t capacity_;
  std::list<std::pair<std::string, std::shared_ptr<LoadedProgram>>> recent_;  // Newest first.
};

}  // namespace gpucmp
