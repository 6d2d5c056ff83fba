#include "common/fleet/diff.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "common/fleet/changes.h"
#include "common/fleet/remarks.h"
#include "common/text.h"

namespace gpucmp {
namespace {

constexpr int kDiffFormat = 1;

// The exit statuses.
constexpr int kFinding = 1;
constexpr int kIncomplete = 3;

template <typename Test>
bool AnyChange(const v1::Cohort& cohort, Test test) {
  return std::ranges::any_of(ChangesOf(cohort), [&](const v1::Change* own) { return test(*own); });
}

bool PassesGate(const v1::Cohort& cohort) {
  return cohort.undecided_devices() == 0 && !AnyChange(cohort, IsUndecided) &&
         AnyChange(cohort, [](const v1::Change& own) { return own.gate() == v1::Change::PASSED; });
}

// A job that a daemon now refuses has no result, yet is broken rather than missing.
RemarkList RefusedJobs(const FleetTable& before, const FailureList& failures) {
  std::set<std::string> jobs;
  for (const FleetDevice& device : before.devices()) {
    for (const Reading& reading : device.readings) {
      if (reading.ran() && !failures.empty()) jobs.insert(before.kernels()[reading.kernel].job);
    }
  }
  Remarks refused;
  for (const v1::Failure& failure : failures) {
    if (failure.kind() == v1::Failure::BAD_INPUT && jobs.contains(failure.job()))
      refused.Add("is refused: " + OneLine(failure.message()), failure.job(), failure.host());
  }
  return refused.Fold();
}

std::vector<std::string> LinesAbout(const std::string& device, const RemarkList& remarks) {
  std::vector<std::string> lines;
  for (const v1::Remark& remark : remarks) {
    if (!std::ranges::contains(remark.devices(), device)) continue;
    for (const std::string& kernel : remark.kernels())
      lines.push_back(absl::StrCat(kernel, " ", remark.text()));
  }
  return lines;
}

}  // namespace

bool IsRegression(const v1::Change& change) {
  return change.gate() == v1::Change::GATE_UNSPECIFIED ? change.verdict() == v1::Change::SLOWER
                                                       : change.gate() == v1::Change::FAILED;
}

bool IsUndecided(const v1::Change& change) { return change.gate() == v1::Change::UNDECIDED; }

std::vector<const v1::Change*> ChangesOf(const v1::Cohort& cohort) {
  std::vector<const v1::Change*> changes(cohort.exceptions().pointer_begin(),
                                         cohort.exceptions().pointer_end());
  changes.insert(changes.end(), cohort.kernels().pointer_begin(), cohort.kernels().pointer_end());
  return changes;
}

FleetDiff DiffFleets(const FleetTable& before, const FleetTable& after, const FailureList& failures,
                     std::optional<double> threshold) {
  Pairing pairing = PairUp(before, after, Grouping::kByPlatform);
  v1::Diff& diff = pairing.remarks;
  diff.set_format(kDiffFormat);
  if (threshold) diff.set_threshold(*threshold);
  *diff.mutable_failures() = failures;
  diff.mutable_broken()->MergeFrom(RefusedJobs(before, failures));
  bool finding = !diff.broken().empty();
  bool incomplete = pairing.incomplete || pairing.cohorts.empty() || !failures.empty() ||
                    (threshold && !diff.not_compared().empty());
  for (v1::Cohort& cohort : JudgeCohorts(pairing.cohorts, threshold)) {
    finding |= AnyChange(cohort, IsRegression);
    incomplete |= threshold && !PassesGate(cohort);
    for (const v1::Change& kernel : cohort.kernels()) diff.set_pairs(diff.pairs() + kernel.pairs());
    *diff.add_cohorts() = std::move(cohort);
  }
  diff.set_exit_status(finding ? kFinding : incomplete ? kIncomplete : 0);
  return {std::move(diff), std::move(pairing.cohorts)};
}

std::vector<DeviceCheck> CheckDevices(const FleetTable& baseline, const FleetTable& fresh,
                                      std::optional<double> threshold) {
  using Verdict = DeviceCheck::Verdict;
  const Pairing pairing = PairUp(baseline, fresh, Grouping::kEachAlone);
  // Each by itself, or a device's verdict would turn on how many others are checked with it.
  std::map<std::string, v1::Cohort> cohorts;
  for (const PairedCohort& own : pairing.cohorts)
    cohorts[own.devices[0]] = std::move(JudgeCohorts({own}, threshold)[0]);
  std::vector<DeviceCheck> checks;
  for (const FleetDevice& device : fresh.devices()) {
    DeviceCheck& check = checks.emplace_back();
    check.key = device.key;
    check.label = device.label;
    check.broken = LinesAbout(device.label, pairing.remarks.broken());
    check.not_compared = LinesAbout(device.label, pairing.remarks.not_compared());
    check.not_compared.append_range(LinesAbout(device.label, pairing.remarks.missing_after()));
    if (const auto found = cohorts.find(device.label); found != cohorts.end()) {
      const v1::Cohort& cohort = found->second;
      check.by_model = cohort.pairing() != v1::Cohort::UUID;
      check.smallest = cohort.smallest_of_kernel();
      for (const v1::Change* change : ChangesOf(cohort)) {
        if (IsRegression(*change)) check.slower.push_back(*change);
      }
      std::ranges::sort(check.slower, std::greater(), &v1::Change::ratio);
      const bool decided = check.not_compared.empty() && (!threshold || PassesGate(cohort));
      check.verdict = !check.slower.empty() ? Verdict::kSlower
                      : decided             ? Verdict::kFine
                                            : Verdict::kUndecided;
    }
    if (!check.broken.empty()) check.verdict = Verdict::kBroken;
  }
  return checks;
}

}  // namespace gpucmp
