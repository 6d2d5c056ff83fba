#include "common/fleet/diff.h"

#include <future>

#include "absl/strings/str_cat.h"
#include "client/commands/commands.h"
#include "client/commands/requests.h"
#include "client/report/console.h"
#include "client/report/diff_summary.h"
#include "client/report/fleet_words.h"
#include "client/report/formats.h"
#include "client/report/run_file.h"
#include "client/store/run_log.h"
#include "client/store/saved_run.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

constexpr size_t kMostLines = 15;

absl::StatusOr<SavedRun> Read(const std::string& path, FleetTable& table) {
  return ScanRun(
      path, [&](const v1::Result& result, uint32_t, bool repeat) { table.Add(result, repeat); },
      {.wants_samples = [] { return false; }});
}

absl::StatusOr<Format> FormatOfDiff(const Options& options) {
  absl::StatusOr<Format> format = ChooseFormat(options.output, "");
  if (!format.ok() || (NeedsAll(*format) && *format != Format::kJson)) {
    return absl::InvalidArgumentError(
        absl::StrCat("-o ", options.output, ": the name must end in .html, .md or .json"));
  }
  RETURN_IF_ERROR(CheckNotReplaced(options.earlier_run, options.output));
  RETURN_IF_ERROR(CheckNotReplaced(options.saved_run, options.output));
  return format;
}

absl::Status Save(const std::string& path, const std::string& text) {
  ASSIGN_OR_RETURN(PendingFile file, CreateOutput(path));
  RETURN_IF_ERROR(file.Append(text));
  return file.Publish();
}

}  // namespace

absl::StatusOr<Exit> DiffCommand(const Options& options) {
  ASSIGN_OR_RETURN(const std::optional<double> threshold, ParseThreshold(options.threshold));
  ASSIGN_OR_RETURN(const Format format, FormatOfDiff(options));
  FleetTable before;
  FleetTable after;
  auto reading = std::async([&] { return Read(options.earlier_run, before); });
  const absl::StatusOr<SavedRun> later = Read(options.saved_run, after);
  ASSIGN_OR_RETURN(const SavedRun earlier, reading.get());
  RETURN_IF_ERROR(later.status());
  for (const std::string& line : FailureCounts({earlier.failures.begin(), earlier.failures.end()}))
    Note(absl::StrCat(options.earlier_run, " has ", line));

  const FleetDiff found =
      DiffFleets(before, after, {later->failures.begin(), later->failures.end()}, threshold);
  const std::string title = OneLine(options.saved_run) + " against " + OneLine(options.earlier_run);
  absl::Status written = Print(options.json ? ToJson(found.diff)
                                            : RenderStory(TellDiff(found.diff, title, kMostLines)));
  if (!options.output.empty()) {
    written.Update(Save(options.output, format == Format::kHtml   ? ToHtml(found, title)
                                        : format == Format::kJson ? ToJson(found.diff)
                                                                  : ToMarkdown(found.diff, title)));
  }
  if (!written.ok()) Note(written.message());
  return Combine(static_cast<Exit>(found.diff.exit_status()), ExitFor(written));
}

}  // namespace gpucmp
