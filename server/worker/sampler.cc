#include "server/worker/sampler.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "common/stats/estimate.h"
#include "common/stats/stopping.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"

namespace gpucmp {
namespace {

// A hold longer than this follows a hiccup of the host, and would only waste time.
constexpr double kLongestHoldNs = 1e6;

// An odd number, so that one outlier in a block does not count.
int SamplesInBlock(double run_ns) { return run_ns < 100e3 ? 5 : run_ns < 2e6 ? 3 : 1; }

// The hold, the canary, then pairs of an empty kernel and the variant, each behind the lead. The
// hold lasts until the host has queued all of it. That keeps host latency out of the samples, and
// more: while work is still arriving, a GPU's timers read about half a microsecond longer.
std::vector<Step> BlockSteps(const Runtime& runtime, const Launch& hold, const Binding& binding,
                             v1::Settings::Cache cache, int samples, int floors) {
  const Step lead{.launches = {&runtime.lead(cache), 1}};
  std::vector<Step> steps = {{.launches = {&hold, 1}, .timed = true}, {.launches = {&runtime.canary(), 1}, .timed = true}};
  // A warm cache must hold what a run leaves there, not what filling the buffers left.
  if (cache == v1::Settings::WARM) steps.push_back({.launches = binding.run});
  for (int i = 0; i < floors; ++i) {
    steps.insert(steps.end(), {lead, {.launches = {&runtime.nothing(), 1}, .timed = true}});
    if (i >= samples) continue;
    if (!binding.restore.empty()) steps.push_back({.launches = binding.restore});
    steps.insert(steps.end(), {lead, {.launches = binding.run, .timed = true}});
  }
  return steps;
}

absl::Status RunBlock(Variant& variant, const v1::Result& result, const Announce& announce) {
  const int samples = SamplesInBlock(variant.run_ns);
  const int floors = std::max(samples, 3);
  announce(v1::Activity::SAMPLING, variant.index, (samples + 1) * variant.plan->launches_size());
  ASSIGN_OR_RETURN(const Binding binding, Bind(variant));
  RETURN_IF_ERROR(variant.runtime->Run(binding.fill));
  const bool gpu = result.device().kind() == v1::Device::GPU;
const Launch hold = variant.runtime->Hold(gpu ? std::min(1.25 * variant.queueing_ns, kLongestHoldNs) : 0);
const std::vector<Step> steps = BlockSteps(*variant.runtime, hold, binding, result.settings().cache(), samples, floors);
  const Stopwatch stopwatch;
  ASSIGN_OR_RETURN(const Timings timings, variant.runtime->backend().Run(steps));

  v1::Block& block = *variant.result->add_blocks();
  block.set_waited_ns(std::round(stopwatch.Nanoseconds() - timings.span_ns));
  // The hold is timed only so that the span includes it.
auto time = timings.step_ns.begin() + 1;
  block.set_canary_ns(*time++);
  for (int i = 0; i < floors; ++i) {
    block.add_floor_ns(*time++);
    if (i < samples) block.add_raw_ns(*time++);
  }
  variant.run_ns = Median(block.raw_ns());
variant.queueing_ns = timings.queueing_ns;
  return absl::OkStatus();
}

}  // namespace

size_t WhoseTurn(size_t round, size_t turn, size_t count) {
  return (round / 2 + (round % 2 == 0 ? turn : count - 1 - turn)) % count;
}

absl::Status Sample(std::span<Variant> variants, const TelemetryReader& telemetry,
                    const Announce& announce, v1::Result& result) {
  const Stopwatch stopwatch;
  StoppingRule rule;
  do {
    std::set<BufferPool*> moved;
    for (size_t turn = 0; turn < variants.size(); ++turn) {
      Variant& variant = variants[WhoseTurn(result.rounds_size(), turn, variants.size())];
      if (moved.insert(variant.pool).second) RETURN_IF_ERROR(variant.pool->MoveAll());
      RETURN_IF_ERROR(RunBlock(variant, result, announce));
    }
    v1::Round& round = *result.add_rounds();
    if (const std::optional<v1::Telemetry> reading = telemetry())
      *round.mutable_telemetry() = *reading;
  } while (!rule.Done(result, stopwatch.Seconds()));
  return absl::OkStatus();
}

}  // namespace gpucmp
