#include "client/report/sweep_summary.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/report/answer.h"
#include "client/report/folded_notes.h"
#include "client/report/start_summary.h"
#include "client/report/summary.h"
#include "common/stats/sweep.h"
#include "common/stats/verdict.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using Comparison = v1::Comparison;

// A line that misses a time by more than this says nothing of fixed costs.
constexpr double kWorstMiss = 0.25;

std::string Winners(const v1::Run& run, const v1::Sweep& sweep) {
  std::vector<std::string> changes;
  for (const v1::Sweep::Crossing& crossing : sweep.crossings()) {
    changes.push_back(absl::StrCat("from ", crossing.faster_before(), " to ",
                                   crossing.faster_after(), " between ", sweep.parameter(), "=",
                                   FormatParameter(crossing.before()), " and ",
                                   FormatParameter(crossing.after())));
  }
  if (!changes.empty())
    return absl::StrCat("The winner changes ", absl::StrJoin(changes, ", and "), ".");
  std::set<std::string> wins;
  bool compared = false;
  for (const int index : sweep.results()) {
    for (const Comparison& pair : run.results(index).comparisons()) {
      compared |= pair.verdict() == Comparison::SAME;
      if (pair.verdict() == Comparison::FASTER)
        wins.insert(pair.variant() + " beats " + pair.baseline());
      if (pair.verdict() == Comparison::SLOWER)
        wins.insert(pair.baseline() + " beats " + pair.variant());
    }
  }
  if (wins.empty())
    return compared
               ? absl::StrCat("No variant was shown to be faster at any ", sweep.parameter(), ".")
               : "";
  return absl::StrCat("At each ", sweep.parameter(), " that has a winner, ",
                      absl::StrJoin(wins, " and "), ".");
}

std::string Line(const v1::Result& first, const v1::Result& last, const v1::Sweep& sweep,
                 const v1::Sweep::Fit& fit) {
  const double floor_ns = first.conditions().resolution_ns();
  const double least_ns = VariantNamed(first, fit.variant()).median_ns();
  const double span = ParameterOf(last, sweep.parameter()) - ParameterOf(first, sweep.parameter());
  if (fit.worst_miss() <= kWorstMiss && std::abs(fit.each_ns()) * span < kLeastFitScale * floor_ns)
    return absl::StrCat(fit.variant(), "'s time changes too little with ", sweep.parameter(),
                        " to tell a fixed cost from the rest.");
  if (fit.worst_miss() > kWorstMiss || fit.each_ns() <= 0 ||
      fit.fixed_ns() < -kWorstMiss * least_ns - floor_ns) {
    return absl::StrCat(fit.variant(),
                        "'s times are not a fixed cost and one that rises evenly with ",
                        sweep.parameter(), ".");
  }
  const double each = fit.each_ns();
  return absl::StrFormat("%s takes %s, plus %s × %s (to within %.0f%%%s).", fit.variant(),
                         fit.fixed_ns() > floor_ns ? "a fixed " + FormatDuration(fit.fixed_ns())
                                                   : "no fixed time that shows",
                         each < 0.99995  ? absl::StrFormat("%.4g ps", 1000 * each)
                         : each < 999.95 ? absl::StrFormat("%.4g ns", each)
                                         : FormatDuration(each),
                         sweep.parameter(), std::ceil(100 * fit.worst_miss()),
                         least_ns < kLeastFitScale * floor_ns
                             ? " or " + FormatDuration(fit.worst_miss() * kLeastFitScale * floor_ns)
                             : "");
}

Row PointRow(const SweptJob& job, const v1::Result& result) {
  Row row;
  for (const std::string& name : job.parameters)
    row.push_back(FormatParameter(ParameterOf(result, name)));
  for (const v1::VariantResult& variant : result.variants()) {
    row.push_back(variant.status() == v1::VariantResult::OK
                      ? FormatDuration(variant.median_ns())
                      : absl::AsciiStrToLower(v1::VariantResult::Status_Name(variant.status())));
  }
  for (const Comparison& comparison : result.comparisons()) {
    const bool ran = BothRan(result, comparison);
    row.push_back(ran ? ShortVerdict(comparison) : "");
    row.push_back(ran ? absl::AsciiStrToLower(Comparison::Outputs_Name(comparison.outputs())) : "");
  }
  return row;
}

}  // namespace

std::string PointLabel(const SweptJob& job, const v1::Result& result, absl::string_view but) {
  std::vector<std::string> parts;
  for (const std::string& name : job.parameters) {
    if (name != but)
      parts.push_back(absl::StrCat(name, "=", FormatParameter(ParameterOf(result, name))));
  }
  return absl::StrJoin(parts, ",");
}

std::vector<std::string> VaryingParameters(const SweptJob& job) {
  const v1::Result& first = job.run.results(job.results[0]);
  std::set<std::string> varying(std::from_range, job.parameters);
  for (const int index : job.results) {
    for (const auto& [name, value] : job.run.results(index).params()) {
      if (value != ParameterOf(first, name)) varying.insert(name);
    }
  }
  return {varying.begin(), varying.end()};
}

std::vector<std::string> SweepAnswers(const SweptJob& job) {
  std::vector<std::string> answers;
  for (const v1::Sweep& sweep : job.sweeps) {
    const v1::Result& first = job.run.results(sweep.results(0));
    std::vector<std::string> lines = {Winners(job.run, sweep)};
    for (const v1::Sweep::Fit& fit : sweep.fits())
      lines.push_back(Line(first, job.run.results(*sweep.results().rbegin()), sweep, fit));
    std::erase(lines, "");
    const std::string others = PointLabel(job, first, sweep.parameter());
    if (others.empty()) return lines;
    if (!lines.empty())
      answers.push_back(absl::StrCat("With ", others, ":\n", absl::StrJoin(lines, "\n")));
  }
  return answers;
}

std::vector<Table> SweepTables(const SweptJob& job) {
  const v1::Result& first = job.run.results(job.results[0]);
  Row headings = job.parameters;
  for (const v1::VariantResult& variant : first.variants()) headings.push_back(variant.name());
  for (const Comparison& comparison : first.comparisons())
    headings.insert(headings.end(), {comparison.variant() + " is", "outputs"});
  std::vector<Table> tables = {{"Times", {headings}, 0, {}}};
  for (const int index : job.results) {
    const v1::Result& result = job.run.results(index);
    tables[0].rows.emplace_back(PointRow(job, result)).resize(headings.size());
    tables.push_back(StartsTable(result, PointLabel(job, result)));
  }
  return tables;
}

std::vector<std::string> SweepNotes(const SweptJob& job, std::optional<double> threshold) {
  FoldedNotes notes(threshold);
  for (const int index : job.results)
    notes.Add(PointLabel(job, job.run.results(index)), job.run.results(index));
  return notes.Lines("At", 4);
}

std::string RenderSweep(const SweptJob& job, std::optional<double> threshold) {
  return absl::StrCat(Heading(job.run.results(job.results[0]), VaryingParameters(job)),
                      Paragraph(SweepAnswers(job)), Paragraph(SweepNotes(job, threshold)),
                      RenderTables(SweepTables(job)));
}

}  // namespace gpucmp
