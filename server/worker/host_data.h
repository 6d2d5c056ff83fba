#pragma once

#include <cstdlib>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "common/mapped_file.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// What one job has in the host's memory: its files, and contents that are worked out once for all
// variants. The spans stay valid for as long as it does.
class HostData {
 public:
  void Attach(const std::string& hash, MappedFile file) { files_[hash] = std::move(file); }

  absl::StatusOr<std::span<const std::byte>> File(const v1::DataFile& file) const;

  // A buffer's first contents. For those that the device makes, other values of the same kind.
  // InvalidArgument if a fill gives a value that the type cannot hold.
  absl::StatusOr<std::span<const std::byte>> Contents(const v1::BufferPlan& plan);

 private:
  std::map<std::string, MappedFile> files_;
  std::map<std::string, std::shared_ptr<std::byte>> made_;
};

}  // namespace gpucmp
