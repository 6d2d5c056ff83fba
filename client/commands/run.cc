#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/commands/collector.h"
#include "client/commands/commands.h"
#include "client/commands/requests.h"
#include "client/farm/daemon.h"
#include "client/farm/interrupt.h"
#include "client/report/console.h"
#include "common/job/suite.h"
#include "common/job/sweep_points.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

std::string Label(const Point& point) {
  return absl::StrJoin(point, ",", absl::PairFormatter("="));
}

// One job on one daemon.
class JobRun {
 public:
  JobRun(const Daemon& daemon, const Submission& submission, Collector& collector)
      : daemon_(daemon),
        files_(submission.files),
        request_(submission.request),
        job_(request_.has_job() ? request_.job().name() : request_.builtin()),
        collector_(collector) {}

  // An error that is not the point's own is told once, not for every point.
  void Run(const std::vector<Point>& points) {
    std::vector<std::pair<absl::Status, std::vector<std::string>>> errors;
    for (const Point& point : points) {
      absl::Status status = InterruptSignal() == 0 ? RunPoint(point) : absl::CancelledError("");
      if (status.ok()) continue;
      if (InterruptSignal() != 0) status = absl::CancelledError(job_ + ": interrupted");
      if (errors.empty() || errors.back().first != status) errors.push_back({status, {}});
      errors.back().second.push_back(Label(point));
    }
    collector_.EndJob();
    for (const auto& [error, labels] : errors) {
      const std::string where = labels.size() == points.size() ? ""
                                : labels.size() == 1
                                    ? absl::StrCat("at ", labels[0], ": ")
                                    : absl::StrCat("from ", labels[0], " to ", labels.back(), ": ");
      v1::Failure failure;
      failure.set_job(job_);
      failure.set_kind(ExitFor(error) == Exit::kBadInput ? v1::Failure::BAD_INPUT
                                                         : v1::Failure::INCOMPLETE);
      failure.set_message(ValidUtf8(absl::StrCat(where, error.message())));
      collector_.Add(failure);
    }
  }

 private:
  absl::Status RunPoint(const Point& point) {
    for (const auto& [name, value] : point) (*request_.mutable_set())[name] = value;
    const auto on_event = std::bind_front(&JobRun::Take, this, Label(point));
    absl::Status status = daemon_.Benchmark(request_, on_event);
    if (!absl::IsNotFound(status) || files_.empty()) return status;
    for (const InputFile& file : files_) {
      ShowProgress(absl::StrCat(job_, ": sending ", file.path.filename().string(), ", ",
                                FormatBytes(static_cast<double>(file.values.size()))));
      RETURN_IF_ERROR(daemon_.Upload(file.hash, file.values));
    }
    return daemon_.Benchmark(request_, on_event);
  }

  void Take(const std::string& point, v1::BenchmarkResponse& event) {
    const std::string place = point.empty() ? "" : absl::StrCat("at ", point, ": ");
    if (event.has_progress()) {
      (event.progress().waiting() ? ShowWaiting : ShowProgress)(
          absl::StrCat(job_, ": ", place, event.progress().text()));
    } else if (event.has_result()) {
      const std::vector words =
          FileWords(event.result().host(), event.result().device().index(), point);
      collector_.Add(words, std::move(*event.mutable_result()));
    } else if (event.has_failure()) {
      event.mutable_failure()->mutable_message()->insert(0, place);
      collector_.Add(event.failure());
    } else if (event.has_output()) {
      collector_.Add(FileWords(event.output().host(), event.output().device(), point),
                     event.output());
    }
  }

  std::vector<std::string> FileWords(const std::string& host, int device,
                                     const std::string& point) const {
    std::vector<std::string> words = {job_};
    if (request_.every_gpu() || absl::EqualsIgnoreCase(request_.device(), "all"))
      words.insert(words.end(), {host, absl::StrCat(device)});
    if (!point.empty()) words.push_back(point);
    return words;
  }

  const Daemon& daemon_;
  const std::vector<InputFile>& files_;
  v1::BenchmarkRequest request_;
  const std::string job_;
  Collector& collector_;
};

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

absl::Status OpenFiles(const Options& options, const std::vector<Submission>& submissions,
                       Collector::Settings& settings) {
  const std::vector<std::filesystem::path> inputs = InputsOf(options, submissions);
  if (!options.output.empty()) {
    for (const std::filesystem::path& input : inputs) {
      if (std::error_code ignored; equivalent(input, options.output, ignored))
        return absl::InvalidArgumentError("-o would replace the job's own " + input.string());
    }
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
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Exit> RunCommand(const Options& options) {
  Collector::Settings settings;
  settings.json = options.json;
  ASSIGN_OR_RETURN(settings.threshold, ParseThreshold(options.threshold));
  ASSIGN_OR_RETURN(const std::vector<Point> points, ParseSweeps(options.sweeps));
  settings.swept = Keys(points[0]);
  settings.suite = std::ranges::any_of(options.jobs, IsSuite) && settings.swept.empty() &&
                   !options.explain && !options.cold;
  ASSIGN_OR_RETURN(const std::vector<Submission> submissions, MakeSubmissions(options));
  for (const std::string& name : settings.swept) {
    if (submissions[0].request.set().contains(name))
      return absl::InvalidArgumentError(name + " is given to both --set and --sweep");
  }
  CatchInterrupts();
  ASSIGN_OR_RETURN(const std::vector<Daemon> daemons, Daemon::Resolve(options.targets));
  // A reader that leaves early, as head does, must not cost the saved run.
  std::signal(SIGPIPE, SIG_IGN);
  RETURN_IF_ERROR(OpenFiles(options, submissions, settings));
  Collector collector(std::move(settings));
  for (const Submission& submission : submissions) {
    for (const Daemon& daemon : daemons) JobRun(daemon, submission, collector).Run(points);
  }
  return collector.Finish();
}

}  // namespace gpucmp
