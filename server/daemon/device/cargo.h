// What goes to a worker and comes from it beside messages, because it can take gigabytes.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "common/descriptor.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// A job's data files, open for reading only, by their hashes.
using DataFiles = std::map<std::string, std::shared_ptr<const Descriptor>>;

// The size of the outputs that the plan has its worker send.
uint64_t OutputBytes(const v1::Plan& plan);

// Outputs on disk. The device does not wait for a client to read them, and those of a worker that
// fails later are never sent.
class Spool {
 public:
  Spool() = default;
  // For the outputs of `plan`. Its file has no name in `folder`.
  Spool(const v1::Plan& plan, std::filesystem::path folder);

  // DataLoss for more than the plan has, and Aborted where the disk does not take it.
  absl::Status Add(const v1::OutputChunk& chunk);
  // Gives `each` the chunks in their order, until it returns false.
  absl::Status Replay(absl::FunctionRef<bool(v1::OutputChunk)> each) const;

 private:
  std::filesystem::path folder_;
  uint64_t room_bytes_ = 0;
  uint64_t chunks_ = 0;
  Descriptor file_;
};

struct Cargo {
  DataFiles files;
  Spool outputs;  // Of the latest result.
};

}  // namespace gpucmp
