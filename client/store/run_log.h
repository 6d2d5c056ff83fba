#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "client/store/saved_run.h"
#include "common/files.h"

namespace gpucmp {

// The file of `-o`, or the one that it links to. InvalidArgument if it cannot be made.
absl::StatusOr<PendingFile> CreateOutput(const std::string& path);

// The error for leaving an earlier file in place.
absl::Status NothingToSave();

// A .run file that grows as results arrive. It replaces an earlier one only when it has a
// measurement. After a failed write it takes no more, and holds what came before.
class RunLog {
 public:
  static absl::StatusOr<RunLog> Create(const std::string& path, const v1::Beginning& beginning);

  // For a command's own use, in the user's folder under /tmp.
  static absl::StatusOr<RunLog> Nameless();

  // Goes on with a file, and gives the callbacks what that holds. InvalidArgument, and the file as
  // it was, unless it began as `beginning` says.
  static absl::StatusOr<RunLog> Continue(const std::string& path, const v1::Beginning& beginning,
                                         OnResult on_result,
                                         absl::FunctionRef<void(const v1::Roster&)> on_roster);

  void Add(const v1::Result& result, RunEncoder::Parts parts, uint32_t task, bool repeat);
  void Add(const v1::Failure& failure) { Append(RunEncoder::Encode(failure)); }
  void Add(const v1::Roster& roster) { Append(RunEncoder::Encode(roster)); }
  void Add(const v1::Sweep& sweep) { Append(RunEncoder::Encode(sweep)); }

  // Where it can be read while this lives.
  std::string path() const { return PathOf(file_.descriptor()); }

  // The first error of all writes.
  absl::Status Finish();

 private:
  RunLog(PendingFile file, RunEncoder encoder, bool published)
      : file_(std::move(file)), encoder_(std::move(encoder)), published_(published) {}

  void Append(const std::string& bytes);

  PendingFile file_;
  RunEncoder encoder_;
  bool published_;
  absl::Status status_;
};

}  // namespace gpucmp
