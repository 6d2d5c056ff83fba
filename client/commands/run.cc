#include <csignal>

#include "absl/strings/str_cat.h"
#include "client/commands/commands.h"
#include "client/commands/requests.h"
#include "client/farm/daemon.h"
#include "client/farm/interrupt.h"
#include "client/report/answer.h"
#include "client/report/console.h"
#include "client/report/run_file.h"
#include "client/report/summary.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

// Saves and shows results as they arrive. A file or stream that fails does not stop the other.
class Collector {
 public:
  Collector(bool json, std::optional<double> threshold, std::optional<RunFile> file)
      : json_(json), threshold_(threshold), file_(std::move(file)) {}

  void Add(v1::Result result) {
    v1::Run part;
    *part.add_results() = std::move(result);
    Keep(part);
    const v1::Result& added = part.results(0);
    if (json_) {
      for (const std::string& note : Notes(added, threshold_))
        Note(absl::StrCat(added.job(), ": ", note));
    } else {
      printing_.Update(Print(
          absl::StrCat(run_.results_size() > 1 ? "\n" : "", RenderSummary(added, threshold_))));
    }
  }

  void Add(const v1::Failure& failure) {
    v1::Run part;
    *part.add_failures() = failure;
    Keep(part);
    Note(failure.message());
  }

  void Add(const std::string& job, const absl::Status& error) {
    v1::Failure failure;
    failure.set_job(job);
    failure.set_kind(ExitFor(error) == Exit::kBadInput ? v1::Failure::BAD_INPUT
                                                       : v1::Failure::INCOMPLETE);
    failure.set_message(ValidUtf8(error.message()));
    Add(failure);
  }

  Exit Finish() {
    ShowProgress("");
    if (file_ && saving_.ok()) saving_ = file_->Finish(run_);
    if (json_) printing_.Update(Print(ToJson(run_)));
    Exit exit = ExitFor(run_, threshold_);
    for (const absl::Status& status : {saving_, printing_}) {
      if (status.ok()) continue;
      Note(status.message());
      exit = Combine(exit, Exit::kIncomplete);
    }
    return exit;
  }

 private:
  void Keep(v1::Run& part) {
    part.set_format(kRunFormat);
    if (file_ && saving_.ok()) saving_ = file_->Add(part);
    run_.MergeFrom(part);
  }

  bool json_;
  std::optional<double> threshold_;
  std::optional<RunFile> file_;
  v1::Run run_;
  absl::Status saving_;
  absl::Status printing_;
};

void RunJob(const Daemon& daemon, const v1::BenchmarkRequest& request, Collector& collector) {
  const std::string& job = request.has_job() ? request.job().name() : request.builtin();
  const absl::Status interrupted = absl::CancelledError(absl::StrCat(job, ": interrupted"));
  if (InterruptSignal() != 0) return collector.Add(job, interrupted);
  const absl::Status status = daemon.Benchmark(request, [&](v1::BenchmarkResponse& event) {
    if (event.has_progress()) {
      (event.progress().waiting() ? ShowWaiting
                                  : ShowProgress)(absl::StrCat(job, ": ", event.progress().text()));
    }
    if (event.has_result()) collector.Add(std::move(*event.mutable_result()));
    if (event.has_failure()) collector.Add(event.failure());
  });
  if (!status.ok()) collector.Add(job, InterruptSignal() != 0 ? interrupted : status);
}

}  // namespace

absl::StatusOr<Exit> RunCommand(const Options& options) {
  ASSIGN_OR_RETURN(const std::optional<double> threshold, ParseThreshold(options.threshold));

  ASSIGN_OR_RETURN(const std::vector<v1::BenchmarkRequest> requests, MakeRequests(options));
  CatchInterrupts();
  ASSIGN_OR_RETURN(const std::vector<Daemon> daemons, Daemon::Resolve(options.targets));
  // A reader that leaves early, as head does, must not cost the saved run.
  std::signal(SIGPIPE, SIG_IGN);
  std::optional<RunFile> file;
  if (!options.output.empty()) {
    ASSIGN_OR_RETURN(RunFile created, RunFile::Create(options.output));
    file.emplace(std::move(created));
  }
  Collector collector(options.json, threshold, std::move(file));
  for (const v1::BenchmarkRequest& request : requests) {
    for (const Daemon& daemon : daemons) RunJob(daemon, request, collector);
  }
  return collector.Finish();
}

}  // namespace gpucmp
