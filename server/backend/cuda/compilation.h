// One run of NVRTC or nvcc. Neither needs a GPU or a driver.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

struct Compilation {
  // The mangled names of a kernel and of its signature; see signature.h.
  struct Answer {
    std::string symbol;
    std::string signature;
  };

  std::string compiler;  // Such as "NVRTC 13.0".
  std::vector<std::string> flags;
  std::string log;
  std::string ptx;
  std::string cubin;  // Empty where the source names no real architecture.
  std::vector<Answer> answers;
};

// Both compile `source`, which must name a virtual architecture, and answer for each of `kernels`,
// which are C++ expressions. InvalidArgument holds the log.
absl::StatusOr<Compilation> RunNvrtc(const v1::Toolkit& toolkit, const v1::ProgramSource& source,
                                     const std::vector<std::string>& kernels);
// Its files are under the current folder while it runs.
absl::StatusOr<Compilation> RunNvcc(const v1::Toolkit& toolkit, const v1::ProgramSource& source,
                                    const std::vector<std::string>& kernels);

}  // namespace gpucmp
