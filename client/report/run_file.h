#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/report/formats.h"
#include "client/store/json_run.h"
#include "client/store/run_encoder.h"
#include "common/files.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

enum class Format { kRun, kJson, kHtml, kMarkdown, kCsv, kJunit, kGbench };

// The one that `name` names, as --format does; or else that of the path's extension; or Markdown
// without either.
absl::StatusOr<Format> ChooseFormat(const std::string& path, const std::string& name);

// InvalidArgument if `output` is the file of the run that is being read.
absl::Status CheckNotReplaced(const std::string& run, const std::string& output);

// Whether it takes every result, however many there are.
inline bool NeedsAll(Format format) {
  return format != Format::kHtml && format != Format::kMarkdown;
}

// A whole file. Where the format NeedsAll(), `gathered` must be able to Replay().
absl::Status Render(const Gathered& gathered, Format format, std::optional<double> threshold,
                    Write write);

// The file of `-o`, written at once. It replaces an earlier one only when there is a measurement to
// put there.
class RunFile {
 public:
  // InvalidArgument if the format is unknown or the file cannot be made.
  static absl::StatusOr<RunFile> Create(const std::string& path, const std::string& format = "",
                                        std::optional<double> threshold = std::nullopt);

  bool needs_all() const { return NeedsAll(format_); }

  absl::Status Finish(const Gathered& gathered);

  // In place of that, for a run that was saved before. It replaces any earlier file.
  absl::Status Save(const Gathered& gathered);

 private:
  RunFile(PendingFile file, Format format, std::optional<double> threshold)
      : file_(std::move(file)), format_(format), threshold_(threshold) {}

  PendingFile file_;
  Format format_;
  std::optional<double> threshold_;
};

}  // namespace gpucmp
