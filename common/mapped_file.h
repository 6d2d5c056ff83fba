#pragma once

#include <sys/mman.h>
#include <sys/stat.h>

#include <memory>

#include "absl/status/statusor.h"
#include "common/files.h"

namespace gpucmp {

// A file's bytes, without a copy of them. They stay for as long as any copy of this does.
class MappedFile {
 public:
  static absl::StatusOr<MappedFile> Map(const Descriptor& file) {
    struct stat info{};
    if (fstat(file.get(), &info) != 0) return SystemError("cannot read a data file");
    MappedFile mapped;
    const auto size = static_cast<size_t>(info.st_size);
    if (size == 0) return mapped;
    void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (start == MAP_FAILED) return SystemError("cannot read a data file");
    mapped.owner_.reset(start, [size](void* address) { munmap(address, size); });
    mapped.bytes_ = {static_cast<const char*>(start), size};
    return mapped;
  }

  absl::string_view bytes() const { return bytes_; }

 private:
  std::shared_ptr<void> owner_;
  absl::string_view bytes_;
};

}  // namespace gpucmp
