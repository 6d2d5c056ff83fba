#include "client/report/start_summary.h"

#include "absl/strings/str_cat.h"
#include "common/stats/starts.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

std::string Payback(const v1::Comparison& comparison, const v1::BreakEven& even) {
  const bool faster = comparison.verdict() == v1::Comparison::FASTER;
  const std::string& winner = faster ? comparison.variant() : comparison.baseline();
  const std::string& loser = faster ? comparison.baseline() : comparison.variant();
  return absl::StrCat(
      even.cached() ? "With" : "Without", " disk caches, ", winner,
      even.delay_ns() == 0
          ? absl::StrCat(" is ahead from its first run, or starts about as fast as ", loser, ".")
          : absl::StrCat(" starts ", FormatDuration(even.delay_ns()), " slower than ", loser,
                         ", and has made up for that after ", Plural(even.runs(), "run"), "."));
}

}  // namespace

Table StartsTable(const v1::Result& result, const std::string& title) {
  std::vector<Row> rows = {{title, "disk caches", "driver", "context", "build", "upload",
                            "1st launch", "download", "in all"}};
  for (const bool cached : {false, true}) {
    for (const v1::VariantResult& variant : result.variants()) {
      const std::optional<v1::Start> start = TypicalStart(variant, cached);
      if (!start) continue;
      Row& row = rows.emplace_back(Row{variant.name(), cached ? "used" : "off"});
      for (const double ns :
           {start->driver_ns(), start->context_ns(), start->build_ns(), start->upload_ns(),
            start->first_launch_ns(), start->download_ns(), TotalNs(*start)})
        row.push_back(FormatDuration(ns));
    }
  }
  std::vector<std::string> lines;
  for (const v1::Comparison& comparison : result.comparisons()) {
    if (result.definition().has_probe()) break;
    for (const v1::BreakEven& even : comparison.break_even())
      lines.push_back(Payback(comparison, even));
    if (comparison.verdict() == v1::Comparison::SAME ||
        comparison.verdict() == v1::Comparison::INCONCLUSIVE) {
      lines.push_back(
          absl::StrCat("Neither ", comparison.variant(), " nor ", comparison.baseline(),
                       " was shown to have the faster kernel, to make up for a slower start."));
    }
  }
  return {"Cold starts", std::move(rows), 2, std::move(lines)};
}

}  // namespace gpucmp
