#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/files.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// The version of the format that runs are saved in.
inline constexpr int kRunFormat = 1;

// With the .proto's field names, and zero values written out.
std::string ToJson(const google::protobuf::Message& message);

enum class Format { kRun, kJson, kHtml, kMarkdown, kCsv, kJunit, kGbench };

// The one that `name` names, as --format does; or else that of the path's extension; or Markdown
// without either.
absl::StatusOr<Format> ChooseFormat(const std::string& path, const std::string& name);

// A whole file.
std::string Render(const v1::Run& run, Format format, std::optional<double> threshold);

// The file of `-o`. It replaces an earlier one only when there is a measurement to put there.
//
// A .run file is a Run in Protocol Buffers' binary form. Such messages merge when they are
// joined, so it grows by one small Run for each result and is whole after each.
class RunFile {
 public:
  // InvalidArgument if the format is unknown or the file cannot be made.
  static absl::StatusOr<RunFile> Create(const std::string& path, const std::string& format = "",
                                        std::optional<double> threshold = std::nullopt);

  // `part` holds what has just been added to the run.
  absl::Status Add(const v1::Run& part);
  absl::Status Finish(const v1::Run& whole);

  // In place of those two, for a run that was saved before. It replaces any earlier file.
  absl::Status Write(const v1::Run& whole);

 private:
  RunFile(PendingFile file, Format format, std::optional<double> threshold)
      : file_(std::move(file)), format_(format), threshold_(threshold) {}

  PendingFile file_;
  Format format_;
  std::optional<double> threshold_;
  bool measured_ = false;
};

}  // namespace gpucmp
