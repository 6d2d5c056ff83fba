#include "client/report/causes.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/stats/verdict.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using VariantResult = v1::VariantResult;

void Describe(const v1::Cause& cause, std::vector<Reason>& reasons) {
  const std::string share = absl::StrFormat("%.0f%% of the gap", 100 * cause.share());
  const std::string standing = cause.confirmed() ? "confirmed, " + share
                               : cause.kind() == v1::Cause::UNEXPLAINED
                                   ? share
                                   : "likely, but not confirmed";
  reasons.push_back({reasons.empty() ? "Why:" : "Also:", cause.summary()});
  if (!cause.fix().empty()) reasons.push_back({"Fix:", cause.fix() + "."});
  reasons.push_back({"", absl::StrCat(v1::Cause::Kind_Name(cause.kind()), ": ", standing, ". ",
                                      cause.evidence())});
}

// A way to time a kernel without gpucmp.
struct PlainTimer {
  const char* heading;
  const char* words;
  const char* reason;
  double (*read)(const VariantResult&);
};

double FirstRun(const VariantResult& variant) {
  return variant.evidence().plain_host_ns() + variant.cold().first_launch_ns();
}

constexpr std::array kPlainTimers = std::to_array<PlainTimer>({
    {"events", "Event timers", "each API's timer adds a floor of its own",
     [](const VariantResult& variant) { return variant.evidence().plain_event_ns(); }},
    {"host clock", "The host's clock", "it includes launching and waiting",
     [](const VariantResult& variant) { return variant.evidence().plain_host_ns(); }},
    {"1st run", "Timing the first run", "a first launch also loads the kernel", FirstRun},
    {"with start-up", "Timing the whole program", "that includes creating a context and compiling",
     [](const VariantResult& variant) {
       return FirstRun(variant) + variant.cold().context_ns() + variant.cold().build_ns();
     }},
});

std::string NoGap(const VariantResult& baseline, const VariantResult& variant, bool sure) {
  std::string text = sure ? "There is no gap between the kernels to explain."
                          : "No gap between the kernels is sure.";
  for (const PlainTimer& timer : kPlainTimers) {
    const double ours = std::max(timer.read(baseline), 1.0);
    const double theirs = std::max(timer.read(variant), 1.0);
    const double ratio = std::max(ours / theirs, theirs / ours);
    if (ratio < 1.1 || baseline.api() == variant.api()) continue;
    absl::StrAppend(&text, " ", timer.words, " would show ",
                    (ours < theirs ? baseline : variant).name(), " ", FormatRatio(ratio),
                    " faster: ", timer.reason, ".");
  }
  return text;
}

}  // namespace

std::vector<Reason> Why(const v1::Result& result, const v1::Comparison& comparison) {
  std::vector<Reason> reasons;
  for (const v1::Cause& cause : comparison.causes()) Describe(cause, reasons);
  if (!reasons.empty()) return reasons;
  const bool same = comparison.verdict() == v1::Comparison::SAME;
  if ((!same && comparison.verdict() != v1::Comparison::INCONCLUSIVE) ||
      result.conditions().state() == v1::Conditions::DISTURBED)
    return {};
  return {{"Why:", NoGap(VariantNamed(result, comparison.baseline()),
                         VariantNamed(result, comparison.variant()), same)}};
}

Table ExperimentsTable(const v1::Result& result) {
  std::vector<Row> rows = {{"gap", "becomes", "experiment"}};
  for (const v1::Comparison& comparison : result.comparisons()) {
    for (const v1::Experiment& experiment : comparison.experiments()) {
      rows.push_back({FormatRatio(experiment.ratio_before()),
                      experiment.has_ratio() ? FormatRatio(experiment.ratio()) : "-",
                      experiment.change()});
      if (!experiment.note().empty())
        rows.push_back({"", "", absl::StrCat("  (", experiment.note(), ")")});
    }
  }
  return {"Experiments", std::move(rows), 3, {}};
}

Table PlainTimesTable(const v1::Result& result) {
  std::vector<Row> rows = {{"plain timers"}};
  for (const PlainTimer& timer : kPlainTimers) rows[0].emplace_back(timer.heading);
  for (const VariantResult& variant : result.variants()) {
    if (variant.evidence().plain_host_ns() == 0) continue;
    Row& row = rows.emplace_back(Row{variant.name()});
    for (const PlainTimer& timer : kPlainTimers) row.push_back(FormatDuration(timer.read(variant)));
  }
  return {"What plain timers would show", std::move(rows), 1, {}};
}

}  // namespace gpucmp
