#include "client/report/outline.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/report/cases.h"
#include "client/report/folded_hosts.h"
#include "client/report/folded_notes.h"
#include "client/report/suite_summary.h"
#include "client/report/summary.h"
#include "common/spelling.h"
#include "common/stats/sweep.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using Comparison = v1::Comparison;

// Results are one job's if sweeps link them. Two jobs may well have one name.
std::vector<Chapter> ChaptersOf(const v1::Run& run) {
  boost::disjoint_sets_with_storage<> jobs(run.results_size());
  for (const v1::Sweep& sweep : run.sweeps()) {
    for (const int index : sweep.results()) jobs.union_set(sweep.results(0), index);
  }
  std::map<size_t, SweptJob> swept;
  for (const v1::Sweep& sweep : run.sweeps()) {
    SweptJob& job =
        swept.try_emplace(jobs.find_set(sweep.results(0)), SweptJob{run, {}, {}, {}}).first->second;
    job.sweeps.push_back(sweep);
    if (!std::ranges::contains(job.parameters, sweep.parameter()))
      job.parameters.push_back(sweep.parameter());
  }
  std::vector<Chapter> chapters;
  std::map<size_t, size_t> places;
  for (int index = 0; index < run.results_size(); ++index) {
    const size_t job = jobs.find_set(index);
    const auto [place, added] = places.try_emplace(job, chapters.size());
    if (added) chapters.emplace_back();
    Chapter& chapter = chapters[place->second];
    chapter.results.push_back(&run.results(index));
    if (added && swept.contains(job)) chapter.sweep.emplace(std::move(swept.at(job)));
    if (chapter.sweep) chapter.sweep->results.push_back(index);
  }
  return chapters;
}

// Such as "Against cuda, opencl is faster in 3 jobs, the same in 40."
std::vector<std::string> Tally(const Results& results, const char* noun) {
  std::map<std::string, std::map<Comparison::Verdict, int>> pairs;
  for (const v1::Result* result : results) {
    for (const Comparison& pair : result->comparisons()) {
      if (BothRan(*result, pair))
        ++pairs[absl::StrCat(pair.baseline(), ", ", pair.variant())][pair.verdict()];
    }
  }
  std::vector<std::string> lines;
  for (auto& [pair, counts] : pairs) {
    std::vector<std::string> parts;
    for (const auto& [verdict, words] : {std::pair{Comparison::FASTER, "faster"},
                                         {Comparison::SLOWER, "slower"},
                                         {Comparison::SAME, "the same"},
                                         {Comparison::INCONCLUSIVE, "undecided"},
                                         {Comparison::NOT_COMPARABLE, "not comparable"}}) {
      if (const int count = counts[verdict]; count > 0) {
        parts.push_back(
            absl::StrCat(words, " in ", parts.empty() ? Plural(count, noun) : FormatCount(count)));
      }
    }
    lines.push_back(absl::StrCat("Against ", pair, " is ", absl::StrJoin(parts, ", "), "."));
  }
  if (lines.empty()) lines.push_back(absl::StrCat("No ", noun, " had two variants to compare."));
  return lines;
}

}  // namespace

std::vector<Part> Outline(const v1::Run& run) {
  std::vector<Part> parts;
  std::map<std::string, size_t> places;
  for (Chapter& chapter : ChaptersOf(run)) {
    const auto [place, added] = places.try_emplace(DeviceLabel(*chapter.results[0]), parts.size());
    if (added) parts.emplace_back();
    Part& part = parts[place->second];
    part.results.append_range(chapter.results);
    part.chapters.push_back(std::move(chapter));
  }
  return parts;
}

Story Tell(const v1::Result& result, std::optional<double> threshold) {
  return {JobTitle(result), AnswersOf(result), Notes(result, threshold), TablesOf(result)};
}

Story Tell(const Chapter& chapter, std::optional<double> threshold) {
  if (!chapter.sweep) return Tell(*chapter.results[0], threshold);
  const SweptJob& job = *chapter.sweep;
  std::vector<std::string> lines = SweepAnswers(job);
  std::vector<Table> tables = SweepTables(job);
  // With several parameters there are many, and none is about all points.
  if (job.parameters.size() > 1) {
    for (const std::string& line : std::exchange(lines, {}))
      tables[0].remarks.push_back(absl::StrReplaceAll(line, {{"\n", " "}}));
  }
  if (lines.empty()) lines = Tally(chapter.results, "point");
  return {JobTitle(*chapter.results[0], VaryingParameters(job)),
          {{absl::StrJoin(lines, "\n"), {}}},
          SweepNotes(job, threshold),
          std::move(tables)};
}

Story Tell(const Part& part, std::optional<double> threshold) {
  const std::vector<std::string> labels = Labels(part.results);
  Table table{"Summary", SuiteRows(part.results), kSuiteTextColumns, {}};
  FoldedNotes notes(threshold);
  int troubled = 0;
  for (size_t index = 0; index < labels.size(); ++index) {
    table.rows[index + 1][0] = labels[index];
    notes.Add(labels[index], *part.results[index]);
    troubled += IsTroubled(*part.results[index], threshold) ? 1 : 0;
  }
  table.remarks = notes.Lines("In", 12);
  const char* const noun = part.results.size() == part.chapters.size() ? "job" : "result";
  Story story{Plural(static_cast<double>(part.chapters.size()), "job"), {}, {}, {std::move(table)}};
  for (const std::string& line : Tally(part.results, noun)) story.answers.push_back({line, {}});
  if (troubled > 0) {
    absl::StrAppend(&story.answers.back().verdict, "\nSomething is wrong in ",
                    Plural(troubled, noun), "; see the notes below the table.");
  }
  return story;
}

std::vector<std::string> Labels(const Results& results) {
  std::map<std::string, const v1::Result*> firsts;
  std::map<std::string, std::set<std::string>> varying;
  for (const v1::Result* result : results) {
    const v1::Result& first = *firsts.try_emplace(result->job(), result).first->second;
    for (const auto& [name, value] : result->params()) {
      if (value != ParameterOf(first, name)) varying[result->job()].insert(name);
    }
  }
  std::vector<std::string> labels;
  for (const v1::Result* result : results) {
    std::vector<std::string> constant = Keys(result->params());
    std::erase_if(constant,
                  [&](const std::string& name) { return varying[result->job()].contains(name); });
    labels.push_back(JobTitle(*result, constant));
  }
  return labels;
}

bool IsTroubled(const v1::Result& result, std::optional<double> threshold) {
  return std::ranges::any_of(result.variants(), [&](const v1::VariantResult& variant) {
    return ExitFor(result, variant, threshold) != Exit::kOk;
  });
}

std::vector<std::string> FailureLines(const v1::Run& run) {
  constexpr size_t kMost = 100;
  // A report has no command line beside it to tell whose failure it is.
  std::vector<v1::Failure> named(std::from_range, run.failures());
  std::set<std::string> hosts;
  for (const v1::Failure& failure : named) {
    hosts.insert(failure.host());
  }
  std::vector<const v1::Failure*> all;
  for (v1::Failure& failure : named) {
    const std::string prefix =
        absl::StrCat(failure.job(), failure.point().empty() ? "" : " at ", failure.point(), ": ");
    if (named.size() <= kMost && !failure.job().empty() && !failure.message().contains(prefix))
      failure.mutable_message()->insert(0, prefix);
    all.push_back(&failure);
  }
  std::vector<std::string> lines = FoldFailures(all, hosts.size() > 1, 1);
  if (lines.size() <= kMost) return lines;
  const size_t more = lines.size() - kMost;
  lines.resize(kMost);
  lines.push_back(absl::StrCat("And ", more, " more."));
  return lines;
}

}  // namespace gpucmp
