#include "client/commands/collector.h"

#include <map>
#include <ranges>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/report/answer.h"
#include "client/report/console.h"
#include "client/report/folded_hosts.h"
#include "client/report/suite_summary.h"
#include "client/report/summary.h"
#include "client/report/sweep_summary.h"
#include "common/spelling.h"
#include "common/stats/sweep.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using View = Collector::View;

constexpr size_t kMostFailureLines = 20;

bool WritesAll(const Collector::Settings& settings) {
  return settings.view == View::kJson || (settings.file && settings.file->needs_all());
}

// A farm's results can be too many for memory, but a sweep's are analysed together.
bool KeepsAll(const Work& work, const Collector::Settings& settings) {
  if (settings.view != View::kFleet && settings.view != View::kJson)
    return settings.view != View::kNothing;
  return WritesAll(settings) && (work.routes.size() == 1 || !work.points[0].empty());
}

}  // namespace

Collector::Collector(const Work& work, Settings settings)
    : work_(work),
      settings_(std::move(settings)),
      ledger_(work, settings_.spread),
      gathered_(KeepsAll(work, settings_), settings_.threshold) {}

absl::Status Collector::OpenLog(const std::string& path, const v1::Beginning& beginning,
                                bool go_on) {
  const auto take_up = [&](const v1::Result& result, uint32_t number, bool repeat) {
    if (!repeat) ledger_.Enter(ledger_.SpotOf(number, result));
    gathered_.Add(result, repeat);
  };
  const auto enrol = [&](const v1::Roster& roster) { ledger_.Enrol(roster); };
  ASSIGN_OR_RETURN(RunLog log, go_on ? RunLog::Continue(path, beginning, take_up, enrol)
                                     : RunLog::Create(path, beginning));
  gathered_.ReplayFrom(log_.emplace(std::move(log)).path());
  if (!go_on) return absl::OkStatus();
  Note(absl::StrCat(path, " has ", Plural(static_cast<double>(ledger_.size()), "result"),
                    " already"));
  for (const v1::Result& result : gathered_.run().results()) ShowResult(result);
  return absl::OkStatus();
}

absl::Status Collector::OpenSpool() {
  if (!WritesAll(settings_) || KeepsAll(work_, settings_)) return absl::OkStatus();
  ASSIGN_OR_RETURN(RunLog log, RunLog::Nameless());
  gathered_.ReplayFrom(log_.emplace(std::move(log)).path());
  spools_ = true;
  return absl::OkStatus();
}

bool Collector::WantsAnyOf(size_t route) {
  const std::scoped_lock lock(mutex_);
  return ledger_.WantsAnyOf(route);
}

bool Collector::Wants(const Spot& spot) {
  const std::scoped_lock lock(mutex_);
  return ledger_.Wants(spot);
}

void Collector::Enrol(const v1::Roster& roster) {
  const std::scoped_lock lock(mutex_);
  if (log_ && !ledger_.repeating()) log_->Add(roster);
}

void Collector::Expect(size_t count) {
  const std::scoped_lock lock(mutex_);
  expected_ += count;
}

void Collector::Tell(const Spot& spot, const v1::Progress& progress) {
  const std::scoped_lock lock(mutex_);
  if (farm()) return ShowCount();
  const std::string point = LabelOf(work_.PointOf(spot.task));
  (progress.waiting() ? ShowWaiting : ShowProgress)(
      absl::StrCat(work_.submissions[work_.JobOf(spot.task)].job(), ": ",
                   point.empty() ? "" : absl::StrCat("at ", point, ": "), progress.text()));
}

void Collector::PassOver(const v1::Failure& why) {
  const std::scoped_lock lock(mutex_);
  if (farm() && !ledger_.repeating()) passed_over_.emplace_back(why).clear_job();
}

void Collector::Add(const Spot& spot, const v1::OutputChunk& chunk) {
  const std::scoped_lock lock(mutex_);
  if (settings_.outputs && saving_outputs_.ok() && !ledger_.repeating())
    saving_outputs_ = settings_.outputs->Add(FileWords(spot, chunk.host(), chunk.device()), chunk);
}

void Collector::Add(const Spot& spot, v1::Result& result) {
  RunEncoder::Parts parts = log_ ? RunEncoder::Split(result) : RunEncoder::Parts();
  const std::scoped_lock lock(mutex_);
  const bool repeat = ledger_.repeating();
  if (log_) log_->Add(result, std::move(parts), ledger_.NumberOf(spot), repeat);
  gathered_.Add(result, repeat);
  ++ended_;
  if (farm()) ShowCount();
  if (repeat) return;
  ledger_.Enter(spot);
  SaveCode(spot, result);
  ShowResult(result);
}

// A repeat that fails only leaves its suspect unconfirmed.
void Collector::Add(const Spot& /*spot*/, const v1::Failure& failure) {
  const std::scoped_lock lock(mutex_);
  ++ended_;
  if (ledger_.repeating()) return;
  if (log_) log_->Add(failure);
  gathered_.Add(failure);
}

Exit Collector::Finish() {
  ShowProgress("");
  AddSweeps();
  absl::Status saving = log_ ? log_->Finish() : absl::OkStatus();
  if (spools_ && gathered_.whole()) saving = absl::OkStatus();
  if (settings_.file) saving.Update(settings_.file->Finish(gathered_));
  if (settings_.view == View::kJson)
    printing_.Update(Render(gathered_, Format::kJson, std::nullopt, Print));
  if (settings_.view == View::kSuite) Show(RenderSuite(gathered_.run(), settings_.threshold));
  if (settings_.view == View::kFleet) Show(RenderFleet(gathered_));
  ShowFailures();
  const auto tell = [](const std::optional<OutputFiles>& files, const char* noun) {
    if (files)
      Note(absl::StrCat("saved ", Plural(files->count(), noun), " in ", files->folder().string()));
  };
  tell(settings_.outputs, "output");
  tell(settings_.code, "listing");
  Exit exit = gathered_.exit();
  for (const absl::Status& status : {saving, saving_outputs_, printing_}) {
    if (status.ok()) continue;
    Note(status.message());
    exit = Combine(exit, Exit::kIncomplete);
  }
  return exit;
}

std::vector<std::string> Collector::FileWords(const Spot& spot, const std::string& host,
                                              int device) const {
  const Submission& submission = work_.submissions[work_.JobOf(spot.task)];
  std::vector<std::string> words = {submission.job()};
  if (submission.request.every_gpu() || absl::EqualsIgnoreCase(submission.request.device(), "all"))
    words.insert(words.end(), {host, absl::StrCat(device)});
  if (const Point& point = work_.PointOf(spot.task); !point.empty())
    words.push_back(LabelOf(point));
  return words;
}

void Collector::SaveCode(const Spot& spot, const v1::Result& result) {
  for (const v1::VariantResult& variant : result.variants()) {
    if (!settings_.code || !variant.has_evidence()) continue;
    std::vector<std::string> words = FileWords(spot, result.host(), result.device().index());
    words.push_back(variant.name());
    saving_outputs_.Update(settings_.code->Add(words, ".ptx", variant.evidence().ptx()));
    saving_outputs_.Update(settings_.code->Add(words, ".sass", variant.evidence().sass()));
  }
}

void Collector::ShowResult(const v1::Result& result) {
  if (settings_.view == View::kEachResult ||
      (settings_.view == View::kSweeps && result.settings().explain()))
    Show(RenderSummary(result, settings_.threshold));
  if (settings_.view != View::kJson || !work_.points[0].empty() || farm()) return;
  for (const std::string& note : Notes(result, settings_.threshold))
    Note(absl::StrCat(result.job(), ": ", note));
}

void Collector::ShowCount() {
  if (since_counted_.Seconds() < 0.2) return;
  since_counted_.Lap();
  const int failed = gathered_.run().failures_size();
  ShowWaiting(absl::StrCat(FormatCount(static_cast<double>(ended_)), " of ",
                           Plural(static_cast<double>(expected_), "measurement"), " done",
                           failed > 0 ? absl::StrCat(", ", FormatCount(failed), " failed") : "",
                           ledger_.repeating() ? "; measuring outliers again" : ""));
}

void Collector::ShowFailures() {
  const auto show = [&](const auto& failures, const char* before) {
    std::vector<const v1::Failure*> all;
    all.reserve(failures.size());
    for (const v1::Failure& failure : failures) all.push_back(&failure);
    const std::vector<std::string> lines = FoldFailures(all, farm(), work_.points.size());
    for (const std::string& line : lines | std::views::take(kMostFailureLines)) Note(before + line);
    if (lines.size() > kMostFailureLines)
      Note(absl::StrCat("and ", lines.size() - kMostFailureLines, " more such lines"));
  };
  show(passed_over_, "left out: ");
  if (settings_.view != View::kNothing) show(gathered_.run().failures(), "");
}

void Collector::AddSweeps() {
  const std::vector<std::string> swept = Keys(work_.points[0]);
  if (swept.empty() || !gathered_.whole()) return;
  std::map<std::pair<size_t, std::string>, std::map<size_t, int>> jobs;
  for (size_t index = 0; index < ledger_.size(); ++index) {
    const Spot spot = ledger_[index];
    jobs[{work_.JobOf(spot.task), spot.device}][spot.task] = static_cast<int>(index);
  }
  const v1::Run& run = gathered_.run();
  for (const auto& by_task : jobs | std::views::values) {
    const std::vector results(std::from_range, by_task | std::views::values);
    const SweptJob job{run, results, swept, AnalyzeSweeps(run, results, swept)};
    for (const v1::Sweep& sweep : job.sweeps) {
      if (log_) log_->Add(sweep);
      gathered_.Add(sweep);
    }
    if (settings_.view == View::kSweeps) Show(RenderSweep(job, settings_.threshold));
    if (settings_.view != View::kJson) continue;
    for (const std::string& note : SweepNotes(job, settings_.threshold))
      Note(absl::StrCat(run.results(results[0]).job(), ": ", note));
  }
}

void Collector::Show(const std::string& text) {
  printing_.Update(Print(absl::StrCat(std::exchange(shown_, true) ? "\n" : "", text)));
}

}  // namespace gpucmp
