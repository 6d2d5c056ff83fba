#include "client/commands/commands.h"
#include "client/commands/requests.h"
#include "client/report/console.h"
#include "client/report/run_file.h"
#include "common/status_macros.h"

namespace gpucmp {

absl::StatusOr<Exit> ReportCommand(const Options& options) {
  ASSIGN_OR_RETURN(const std::optional<double> threshold, ParseThreshold(options.threshold));
  RETURN_IF_ERROR(CheckNotReplaced(options.saved_run, options.output));
  ASSIGN_OR_RETURN(const Format format, ChooseFormat(options.output, options.format));
  if (options.output.empty() && format == Format::kRun)
    return absl::InvalidArgumentError("--format run is binary; name a file with -o");
  Gathered run(/*keep_all=*/false, threshold);
  RETURN_IF_ERROR(Gather(options.saved_run, run));
  if (options.output.empty()) {
    RETURN_IF_ERROR(Render(run, format, threshold, Print));
    return Exit::kOk;
  }
  ASSIGN_OR_RETURN(RunFile file, RunFile::Create(options.output, options.format, threshold));
  RETURN_IF_ERROR(file.Save(run));
  return Exit::kOk;
}

}  // namespace gpucmp
