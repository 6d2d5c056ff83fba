#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// CUDA's run-time compiler. It needs neither a GPU nor a driver.
class Nvrtc {
 public:
  // Loads the newest NVRTC whose major version is at most `newest_major`, since a driver does not
  // load the code of a later one. CUDA_HOME and CUDA_PATH come before the usual places.
  static absl::StatusOr<Nvrtc> Load(int newest_major);

  // Such as "NVRTC 13.0".
  std::string Name() const;
  // Changes with the library's file.
  std::string Identity() const;

  // A cubin for `architecture`, such as "sm_90". Fails as Backend::Build() does.
  absl::StatusOr<v1::ProgramImage> Compile(const v1::ProgramSource& source,
                                           const std::string& architecture) const;

  struct Library;

 private:
  explicit Nvrtc(std::shared_ptr<const Library> library) : library_(std::move(library)) {}

  std::shared_ptr<const Library> library_;
};

}  // namespace gpucmp
