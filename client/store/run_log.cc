#include "client/store/run_log.h"

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

namespace gpucmp {

absl::StatusOr<PendingFile> CreateOutput(const std::string& path) {
  std::error_code ignored;
  absl::StatusOr<PendingFile> file = PendingFile::Create(
      std::filesystem::is_symlink(path, ignored) ? std::filesystem::weakly_canonical(path, ignored)
                                                 : std::filesystem::path(path));
  if (!file.ok()) return absl::InvalidArgumentError(file.status().message());
  return file;
}

absl::Status NothingToSave() {
  return absl::AbortedError(
      "nothing was measured, so the file of -o still holds what it held before");
}

absl::StatusOr<RunLog> RunLog::Create(const std::string& path, const v1::Beginning& beginning) {
  ASSIGN_OR_RETURN(PendingFile file, CreateOutput(path));
  RunLog log(std::move(file), {}, false);
  log.Append(RunEncoder::Encode(beginning));
  return log;
}

absl::StatusOr<RunLog> RunLog::Nameless() {
  ASSIGN_OR_RETURN(PendingFile file, PendingFile::Nameless(FolderInTmp()));
  RunLog log(std::move(file), {}, true);
  log.Append(RunEncoder::Encode(v1::Beginning()));
  return log;
}

absl::StatusOr<RunLog> RunLog::Continue(const std::string& path, const v1::Beginning& beginning,
                                        OnResult on_result,
                                        absl::FunctionRef<void(const v1::Roster&)> on_roster) {
  const auto refuse = [](const auto&... words) {
    return absl::InvalidArgumentError(absl::StrCat("--continue: ", words...));
  };
  absl::StatusOr<PendingFile> file = PendingFile::Reopen(path);
  if (!file.ok()) return refuse(file.status().message());
  ASSIGN_OR_RETURN(SavedRun saved, ScanRun(path, on_result, {.drops_cut_tail = true}));
  if (saved.beginning.jobs() != beginning.jobs()) {
    return refuse(path, " is a run of other jobs: a job, its files, an option or gpucmp's ",
                  "built-ins have changed; put them back, or save to another file");
  }
  if (saved.beginning.targets() != beginning.targets())
    return refuse(path, " is a run on other hosts or devices; name the same ones");
  for (const v1::Roster& roster : saved.rosters) on_roster(roster);
  RETURN_IF_ERROR(file->Truncate(saved.whole_bytes));
  RunLog log(*std::move(file), std::move(saved.encoder), true);
  log.Append(RunEncoder::Encode(beginning));
  return log;
}

void RunLog::Add(const v1::Result& result, RunEncoder::Parts parts, uint32_t task, bool repeat) {
  Append(encoder_.Encode(result, std::move(parts), task, repeat));
  if (!status_.ok() || published_ || result.rounds().empty()) return;
  status_ = file_.Publish();
  published_ = true;
}

absl::Status RunLog::Finish() {
  Append(RunEncoder::Encode(v1::Ending()));
  RETURN_IF_ERROR(status_);
  return !published_ && file_.WouldReplace() ? NothingToSave() : file_.Publish();
}

void RunLog::Append(const std::string& bytes) {
  if (status_.ok()) status_ = file_.Append(bytes);
}

}  // namespace gpucmp
