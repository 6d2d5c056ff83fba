#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// The version of the format that runs are saved in.
inline constexpr int kRunFormat = 1;

// With the .proto's field names, and zero values written out.
std::string ToJson(const google::protobuf::Message& message);

// The file of `-o`. It replaces an earlier one only when there is a measurement to put there.
//
// A .run file is a Run in Protocol Buffers' binary form. Such messages merge when they are
// joined, so it grows by one small Run for each result and is whole after each.
class RunFile {
 public:
  // InvalidArgument if the extension is unknown or the file cannot be made.
  static absl::StatusOr<RunFile> Create(const std::string& path);

  // `part` holds what has just been added to the run.
  absl::Status Add(const v1::Run& part);
  absl::Status Finish(const v1::Run& whole);

 private:
  RunFile(PendingFile file, bool json) : file_(std::move(file)), json_(json) {}

  PendingFile file_;
  bool json_;
  bool measured_ = false;
};

}  // namespace gpucmp
