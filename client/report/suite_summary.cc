#include "client/report/suite_summary.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/report/answer.h"
#include "client/report/outline.h"
#include "client/report/summary.h"
#include "common/stats/rates.h"
#include "common/units.h"

namespace gpucmp {
namespace {

std::string Verdicts(const v1::Result& result) {
  std::vector<std::string> verdicts;
  for (const v1::Comparison& comparison : result.comparisons()) {
    if (BothRan(result, comparison))
      verdicts.push_back(absl::StrCat(comparison.variant(), ": ", ShortVerdict(comparison)));
  }
  return absl::StrJoin(verdicts, "; ");
}

// Its figure and its share of the peak.
Row Cells(const v1::Result& result, const v1::VariantResult& variant) {
  if (variant.status() != v1::VariantResult::OK)
    return {v1::VariantResult::Status_Name(variant.status()), ""};
  const std::optional<Rate> rate = RateOf(result, variant);
  if (!rate) return {FormatDuration(variant.median_ns()), ""};
  return {variant.work_steps() > 0 ? FormatDuration(rate->value)
                                   : absl::StrCat(FormatRate(rate->value), " ", rate->unit),
          rate->share ? FormatShare(*rate->share) : ""};
}

}  // namespace

std::vector<Row> SuiteRows(std::span<const v1::Result* const> results) {
  std::vector<Row> rows = {{"job", "verdict"}};
  std::vector<std::string> names;
  for (const v1::Result* result : results) {
    Row row = {result->job(), Verdicts(*result)};
    for (const v1::VariantResult& variant : result->variants()) {
      if (variant.status() == v1::VariantResult::SKIPPED) continue;
      const size_t index = std::ranges::find(names, variant.name()) - names.begin();
      if (index == names.size()) {
        names.push_back(variant.name());
        rows[0].insert(rows[0].end(), {variant.name(), "of peak"});
      }
      row.resize(rows[0].size());
      std::ranges::move(Cells(*result, variant), &row[kSuiteTextColumns + 2 * index]);
    }
    rows.push_back(std::move(row));
  }
  for (Row& row : rows) row.resize(rows[0].size());
  return rows;
}

std::string RenderSuite(const v1::Run& run, std::optional<double> threshold) {
  std::vector<std::string> parts;
  for (const Part& part : Outline(run)) {
    const Story story = Tell(part, threshold);
    parts.push_back(
        absl::StrCat(story.title, "  ", Where(*part.results[0]), "\n", RenderTables(story.tables)));
  }
  return absl::StrJoin(parts, "\n");
}

}  // namespace gpucmp
