#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// The flags of a variant that its compiler is not given as they are.
struct OtherFlags {
  std::vector<std::string> unused;         // They affect no device code.
  std::vector<std::string> architectures;  // "-arch=...", "-code=..." and "-gencode=...".
};

// Gives `program` the flags in `options` that choose how code is made, each as one word. No others
// reach a compiler, which also has flags that read and write files or load plug-ins.
// InvalidArgument names the first that is neither known to be harmless nor allowed.
absl::StatusOr<OtherFlags> PlanFlags(v1::Api api, const std::string& options,
                                     v1::ProgramSource& program);

}  // namespace gpucmp
