#include "client/report/diff_summary.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/report/fleet_words.h"
#include "common/fleet/diff.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using Change = v1::Change;

Table ListOf(const char* title, const std::vector<std::string>& lines) {
  Table table{title, {{""}}, 1, {}};
  for (const std::string& line : lines) table.rows.push_back({line});
  return table;
}

// Those that `wanted` picks: changes of many devices first, and then the largest.
Table ChangeTable(const std::string& title, const v1::Diff& diff, bool (*wanted)(const Change&)) {
  std::vector<std::pair<const v1::Cohort*, const Change*>> changes;
  for (const v1::Cohort& cohort : diff.cohorts()) {
    for (const Change* change : ChangesOf(cohort)) {
      if (wanted(*change)) changes.emplace_back(&cohort, change);
    }
  }
  std::ranges::stable_sort(changes, std::greater(), [](const auto& entry) {
    return std::pair(entry.second->pairs() > 1, std::abs(std::log(entry.second->ratio())));
  });
  Table table{title, {{"kernel", "on", "before", "after", "change", "interval"}}, 2, {}};
  for (const auto& [cohort, change] : changes) {
    const bool whole = change->kernel().empty();
    std::string place = OneLine(change->device());
    if (place.empty())
      place = absl::StrCat(FormatCount(change->pairs()), " × ", OneLine(cohort->model()));
    if (change->device().empty() &&
        std::ranges::count(diff.cohorts(), cohort->model(), &v1::Cohort::model) > 1)
      absl::StrAppend(&place, ", ", OneLine(cohort->driver()));
    table.rows.push_back(
        {whole ? absl::StrCat("all ", change->pairs(), " together") : OneLine(change->kernel()),
         place, whole ? "" : FormatDuration(change->before_ns()),
         whole ? "" : FormatDuration(change->after_ns()), FormatChange(change->ratio()),
         absl::StrCat(FormatChange(change->ratio_low()), " to ",
                      FormatChange(change->ratio_high()))});
    if (whole && !change->state().empty() && table.remarks.size() < 5)
      table.remarks.push_back(absl::StrCat(place, " had ", change->state(), "."));
  }
  return table;
}

std::string Method(const v1::Cohort& cohort) {
  const char* pairing = cohort.pairing() == v1::Cohort::UUID ? "each paired with itself by UUID"
                        : cohort.pairing() == v1::Cohort::MODEL
                            ? "paired by model, for want of the same devices"
                            : "paired by UUID, and some kernels by model";
  std::string text =
      absl::StrCat(CohortName(cohort), ": ", pairing, ".\nSmallest change that shows: about ",
                   FormatPercent(cohort.smallest_of_kernel()), " of a kernel");
  if (cohort.smallest_of_device() > 0)
    absl::StrAppend(&text, ", ", FormatPercent(cohort.smallest_of_device()), " of a device");
  if (cohort.smallest_of_pair() > 0)
    absl::StrAppend(&text, ", ", FormatPercent(cohort.smallest_of_pair()), " of a single pair");
  return absl::StrCat(
      text, ".",
      cohort.noise_assumed()
          ? "\nThe noise between runs is assumed, since there are too few times to estimate it."
          : "");
}

std::string Verdict(const v1::Diff& diff, size_t regressions, size_t gains) {
  const std::string beyond =
      diff.has_threshold() ? absl::StrCat(" beyond ", 100 * diff.threshold(), "%") : "";
  std::string text = diff.pairs() == 0
                         ? "No times could be compared."
                         : absl::StrCat(regressions > 0 ? CountOf(regressions, "regression")
                                                        : "No regression shown",
                                        beyond, gains > 0 ? " and " + CountOf(gains, "gain") : "",
                                        " in ", CountOf(diff.pairs(), "pair"), " of times.");
  if (!diff.broken().empty()) text += " Some kernels are broken.";
  if (!diff.changed_outputs().empty()) text += " Outputs have changed.";
  if (diff.exit_status() == 3 && diff.pairs() > 0) text += " The comparison is incomplete.";
  return text;
}

}  // namespace

std::string CohortName(const v1::Cohort& cohort) {
  return absl::StrCat(FormatCount(cohort.devices_size()), " × ", OneLine(cohort.model()),
                      ", driver ", OneLine(cohort.driver()));
}

Story TellDiff(const v1::Diff& diff, const std::string& title, size_t most) {
  const Table regressions = ChangeTable("Regressions", diff, IsRegression);
  const Table gains =
      ChangeTable("Gains", diff, [](const Change& own) { return own.verdict() == Change::FASTER; });
  std::vector<std::string> missing = RemarkLines(diff.missing_after());
  missing.insert_range(missing.begin(), FailureCounts(diff.failures()));
  std::vector<std::string> lines;
  size_t undecided = 0;
  size_t out_of_reach = 0;
  for (const v1::Cohort& cohort : diff.cohorts()) {
    lines.push_back(Method(cohort));
    undecided += cohort.undecided_devices();
    out_of_reach += std::ranges::count(cohort.kernels(), Change::OUT_OF_REACH, &Change::gate);
  }
  KeepFirst(lines, most);
  lines.insert(lines.begin(), Verdict(diff, regressions.rows.size() - 1, gains.rows.size() - 1));
  if (undecided > 0) {
    lines.push_back(
        absl::StrCat("The threshold is undecided for ", CountOf(undecided, "device"), "."));
  }
  if (out_of_reach > 0) {
    lines.push_back(absl::StrCat("Not held to the threshold: ", CountOf(out_of_reach, "kernel"),
                                 ", too short or timed by the host."));
  }
  Story story{title, {{absl::StrJoin(lines, "\n"), {}}}, {}, {}};
  story.tables = {ListOf("Changes of the environment", RemarkLines(diff.environment())),
                  ListOf("Broken", RemarkLines(diff.broken())),
                  regressions,
                  ChangeTable("Undecided against the threshold", diff, IsUndecided),
                  ChangeTable("Slower, within the threshold", diff,
                              [](const Change& own) {
                                return own.verdict() == Change::SLOWER &&
                                       own.gate() == Change::PASSED;
                              }),
                  gains,
                  ListOf("Changed outputs", RemarkLines(diff.changed_outputs())),
                  ListOf("Missing after", missing),
                  ListOf("Missing before", RemarkLines(diff.missing_before())),
                  ListOf("Not compared", RemarkLines(diff.not_compared()))};
  for (Table& table : story.tables) KeepFirst(table, most);
  return story;
}

}  // namespace gpucmp
