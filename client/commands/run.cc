#include <algorithm>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "client/commands/collector.h"
#include "client/commands/commands.h"
#include "client/commands/requests.h"
#include "client/farm/interrupt.h"
#include "common/hash.h"
#include "common/job/builtins.h"
#include "common/job/suite.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

using View = Collector::View;

// The files that the jobs read, which no file of the run may replace.
std::vector<std::filesystem::path> InputsOf(const Options& options,
                                            const std::vector<Submission>& submissions) {
  std::vector<std::filesystem::path> inputs(options.jobs.begin(), options.jobs.end());
  for (const Submission& submission : submissions) {
    if (submission.request.has_job()) inputs.emplace_back(submission.request.job().file());
    for (const InputFile& file : submission.files) inputs.push_back(file.path);
    for (const v1::Variant& variant : submission.request.job().variants())
      inputs.emplace_back(variant.source().name());
  }
  return inputs;
}

// What must be the same for one command to go on with another's run.
v1::Beginning BeginningOf(const Options& options, const Work& work) {
  std::string jobs = options.spread ? "spread" : "";
  for (const Submission& submission : work.submissions) {
    v1::BenchmarkRequest request = submission.request;
    if (request.has_builtin())
      *request.mutable_job() = LoadBuiltin(submission.job()).value_or(v1::Job());
    // These decide where and when it is measured, but not what.
    request.clear_device();
    request.clear_every_gpu();
    request.clear_wait_s();
    request.mutable_settings()->clear_timeout_s();
    request.mutable_settings()->clear_build_timeout_s();
    absl::StrAppend(&jobs, submission.job(), HashName(request));
  }
  for (const Point& point : work.points) absl::StrAppend(&jobs, "\n", LabelOf(point));
  std::string targets = absl::StrCat(options.device, "\n", work.least_memory_bytes);
  for (const Route& route : work.routes) absl::StrAppend(&targets, "\n", route.name);
  v1::Beginning beginning;
  beginning.set_jobs(HashName(jobs));
  if (!options.spread) beginning.set_targets(HashName(targets));
  return beginning;
}

View ViewFor(const Options& options, const Work& work) {
  const bool detailed = options.explain || options.cold;
  if (options.json) return View::kJson;
  if (work.routes.size() > 1 && !options.spread && !detailed) return View::kFleet;
  if (!options.sweeps.empty()) return View::kSweeps;
  return !detailed && std::ranges::any_of(options.jobs, IsSuite) ? View::kSuite : View::kEachResult;
}

// All but a .run file, which the collector opens itself.
absl::StatusOr<Collector::Settings> OpenFiles(const Options& options, const Work& work, bool logs) {
  Collector::Settings settings;
  settings.view = ViewFor(options, work);
  settings.spread = options.spread;
  ASSIGN_OR_RETURN(settings.threshold, ParseThreshold(options.threshold));
  const std::vector<std::filesystem::path> inputs = InputsOf(options, work.submissions);
  for (const std::filesystem::path& input : inputs) {
    if (std::error_code ignored; equivalent(input, options.output, ignored))
      return absl::InvalidArgumentError("-o would replace the job's own " + input.string());
  }
  if (!options.output.empty() && !logs) {
    ASSIGN_OR_RETURN(RunFile file,
                     RunFile::Create(options.output, options.format, settings.threshold));
    settings.file.emplace(std::move(file));
  }
  for (const auto& [option, folder, files] :
       {std::tuple{"--save-outputs", &options.save_outputs, &settings.outputs},
        {"--dump", &options.dump, &settings.code}}) {
    if (folder->empty()) continue;
    ASSIGN_OR_RETURN(OutputFiles made, OutputFiles::Create(option, *folder, inputs));
    files->emplace(std::move(made));
  }
  return settings;
}

}  // namespace

absl::StatusOr<Exit> RunCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Format format, ChooseFormat(options.output, options.format));
  const bool logs = format == Format::kRun;
  if (options.go_on && !logs)
    return absl::InvalidArgumentError("--continue needs -o with the run's .run file");
  ASSIGN_OR_RETURN(const Work work, MakeWork(options));
  CatchInterrupts();
  // A reader that leaves early, as head does, must not cost the saved run.
  std::signal(SIGPIPE, SIG_IGN);
  ASSIGN_OR_RETURN(Collector::Settings settings, OpenFiles(options, work, logs));
  Collector collector(work, std::move(settings));
  // A run that was killed before its first result has left no file.
  std::error_code ignored;
  const bool go_on = options.go_on && std::filesystem::exists(options.output, ignored);
  RETURN_IF_ERROR(logs ? collector.OpenLog(options.output, BeginningOf(options, work), go_on)
                       : collector.OpenSpool());
  (options.spread ? RunSpread : RunEverywhere)(work, collector);
  if (const std::vector<size_t> suspects = collector.gathered().Suspects();
      !suspects.empty() && !Abandoned()) {
    collector.Repeat(suspects);
    RunEverywhere(work, collector);
  }
  return collector.Finish();
}

}  // namespace gpucmp
