#include "client/commands/collector.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "client/report/answer.h"
#include "client/report/console.h"
#include "client/report/suite_summary.h"
#include "client/report/summary.h"
#include "client/report/sweep_summary.h"
#include "common/stats/sweep.h"
#include "common/text.h"

namespace gpucmp {

void Collector::Add(const std::vector<std::string>& words, v1::Result result) {
  for (const v1::VariantResult& variant : result.variants()) SaveCode(words, variant);
  v1::Run part;
  const v1::Result& added = *part.add_results() = std::move(result);
  Keep(part);
  if (!settings_.swept.empty() && (settings_.json || !added.settings().explain())) return;
  if (!settings_.json && settings_.suite) return;
  if (!settings_.json) return Show(RenderSummary(added, settings_.threshold));
  for (const std::string& note : Notes(added, settings_.threshold))
    Note(absl::StrCat(added.job(), ": ", note));
}

void Collector::Add(const v1::Failure& failure) {
  v1::Run part;
  *part.add_failures() = failure;
  Keep(part);
  Note(failure.message());
}

void Collector::Add(const std::vector<std::string>& words, const v1::OutputChunk& chunk) {
  if (settings_.outputs && saving_outputs_.ok())
    saving_outputs_ = settings_.outputs->Add(words, chunk);
}

void Collector::EndJob() {
  std::map<int, std::vector<int>> by_device;
  for (; first_of_job_ < run_.results_size() && !settings_.swept.empty(); ++first_of_job_)
    by_device[run_.results(first_of_job_).device().index()].push_back(first_of_job_);
  for (const auto& [device, results] : by_device) {
    v1::Run part;
    const SweptJob job{run_, results, settings_.swept,
                       AnalyzeSweeps(run_, results, settings_.swept)};
    part.mutable_sweeps()->Assign(job.sweeps.begin(), job.sweeps.end());
    Keep(part);
    if (!settings_.json) {
      Show(RenderSweep(job, settings_.threshold));
      continue;
    }
    for (const std::string& note : SweepNotes(job, settings_.threshold))
      Note(absl::StrCat(run_.results(results[0]).job(), ": ", note));
  }
}

Exit Collector::Finish() {
  ShowProgress("");
  if (settings_.file && saving_.ok()) saving_ = settings_.file->Finish(run_);
  if (settings_.json) {
    printing_.Update(Print(ToJson(run_)));
  } else if (settings_.suite) {
    Show(RenderSuite(run_, settings_.threshold));
  }
  const auto tell = [](const std::optional<OutputFiles>& files, const char* noun) {
    if (files)
      Note(absl::StrCat("saved ", Plural(files->count(), noun), " in ", files->folder().string()));
  };
  tell(settings_.outputs, "output");
  tell(settings_.code, "listing");
  Exit exit = ExitFor(run_, settings_.threshold);
  for (const absl::Status& status : {saving_, saving_outputs_, printing_}) {
    if (status.ok()) continue;
    Note(status.message());
    exit = Combine(exit, Exit::kIncomplete);
  }
  return exit;
}

void Collector::SaveCode(std::vector<std::string> words, const v1::VariantResult& variant) {
  if (!settings_.code || !variant.has_evidence()) return;
  words.push_back(variant.name());
  saving_outputs_.Update(settings_.code->Add(words, ".ptx", variant.evidence().ptx()));
  saving_outputs_.Update(settings_.code->Add(words, ".sass", variant.evidence().sass()));
}

void Collector::Keep(v1::Run& part) {
  part.set_format(kRunFormat);
  if (settings_.file && saving_.ok()) saving_ = settings_.file->Add(part);
  run_.MergeFrom(part);
}

void Collector::Show(const std::string& text) {
  printing_.Update(Print(absl::StrCat(std::exchange(shown_, true) ? "\n" : "", text)));
}

}  // namespace gpucmp
