#include "client/report/gathered.h"

#include <ranges>

#include "client/store/run_encoder.h"
#include "client/store/saved_run.h"
#include "common/fleet/outliers.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

// A result takes tens of KiB.
constexpr size_t kMostWhole = 2048;

Gathered::Batch BatchOf(const v1::Run& run) {
  return {run.results().data(), static_cast<size_t>(run.results_size())};
}

}  // namespace

Gathered::Gathered(bool keep_all, std::optional<double> threshold)
    : keep_all_(keep_all), threshold_(threshold) {
  run_.set_format(kRunFormat);
}

void Gathered::Add(const v1::Result& result, bool repeat) {
  const uint32_t device = table_.Add(result, repeat);
  if (whole_ && !keep_all_ && table_.results() > kMostWhole && table_.devices().size() > 1) {
    whole_ = false;
    // Clearing would keep their memory.
    v1::Run kept;
    kept.set_format(kRunFormat);
    kept.mutable_failures()->Swap(run_.mutable_failures());
    run_.Swap(&kept);
  }
  if (whole_) *(repeat ? run_.add_repeats() : run_.add_results()) = result;
  if (repeat) return;
  for (const auto& [name, value] : result.params()) parameters_.insert(name);
  measured_ |= !result.rounds().empty();
  if (result.variants().empty()) exit_ = Combine(exit_, Exit::kIncomplete);
  const auto readings = std::span(table_.devices()[device].readings).last(result.variants_size());
  for (const auto& [variant, reading] : std::views::zip(result.variants(), readings)) {
    const Exit exit = ExitFor(result, variant, threshold_);
    exit_ = Combine(exit_, exit);
    if (threshold_ && exit != Exit::kOk && exit != ExitFor(result, variant, std::nullopt))
      refusals_.push_back({device, reading.kernel, exit == Exit::kFinding});
  }
}

void Gathered::Add(const v1::Failure& failure) {
  *run_.add_failures() = failure;
  exit_ = Combine(exit_, ExitFor(failure));
}

void Gathered::Add(const v1::Sweep& sweep) {
  if (whole_) *run_.add_sweeps() = sweep;
}

absl::StatusOr<v1::Run> Gathered::Replay(absl::FunctionRef<absl::Status(Batch)> take) const {
  v1::Run rest;
  rest.set_format(kRunFormat);
  *rest.mutable_failures() = run_.failures();
  if (whole_) {
    *rest.mutable_sweeps() = run_.sweeps();
    *rest.mutable_repeats() = run_.repeats();
    for (const auto batch : BatchOf(run_) | std::views::chunk(kResultsAtOnce))
      RETURN_IF_ERROR(take(batch));
    return rest;
  }
  v1::Run batch;
  size_t left = table_.results();
  absl::Status status;
  const auto add = [&](const v1::Result& result, uint32_t, bool repeat) {
    if (repeat) *rest.add_repeats() = result;
    // The run may have gone on since it was gathered.
    if (repeat || left == 0 || !status.ok()) return;
    *batch.add_results() = result;
    if (--left > 0 && BatchOf(batch).size() < kResultsAtOnce) return;
    status = take(BatchOf(batch));
    batch.clear_results();
  };
  ASSIGN_OR_RETURN(const SavedRun saved, ScanRun(source_, add, {.drops_cut_tail = true}));
  RETURN_IF_ERROR(status);
  if (left > 0) return absl::DataLossError("not all of the run's results could be read back");
  rest.mutable_sweeps()->Add(saved.sweeps.begin(), saved.sweeps.end());
  return rest;
}

RemarkList Gathered::Gated() const {
  const std::vector<std::string> labels = table_.KernelLabels();
  Remarks remarks;
  for (const Refusal& refusal : refusals_) {
    remarks.Add(refusal.slower ? "is slower than its baseline by more than the threshold"
                               : "leaves the threshold undecided",
                labels[refusal.kernel], table_.devices()[refusal.device].label);
  }
  return remarks.Fold();
}

std::vector<size_t> Gathered::Suspects() const { return Screen(table_).suspects; }

Exit Gathered::exit() const {
  if (table_.results() == 0) return Combine(exit_, Exit::kIncomplete);
  return Screen(table_).outliers.empty() ? exit_ : Exit::kFinding;
}

absl::Status Gather(const std::string& path, Gathered& gathered) {
  ASSIGN_OR_RETURN(const SavedRun saved,
                   ScanRun(path,
                           [&](const v1::Result& result, uint32_t, bool repeat) {
                             gathered.Add(result, repeat);
                           },
                           {.wants_samples = [&] { return gathered.whole(); }}));
  gathered.ReplayFrom(path);
  for (const v1::Failure& failure : saved.failures) gathered.Add(failure);
  for (const v1::Sweep& sweep : saved.sweeps) gathered.Add(sweep);
  return absl::OkStatus();
}

}  // namespace gpucmp
