#include "server/worker/sampler.h"

#include <algorithm>
#include <set>

#include "common/plan.h"
#include "common/stats/estimate.h"
#include "common/stats/stopping.h"
#include "common/stats/summary.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "server/worker/check.h"

namespace gpucmp {
namespace {

// The most that a driver spends on a launch, which it may hold back until it has the next ones.
constexpr double kQueueingNs = 20e3;

// Short kernels need many samples to average the timer's jitter, and long ones few.
int SamplesInBlock(double run_ns) {
  return run_ns < 20e3 ? kMostSamplesInBlock : run_ns < 100e3 ? 5 : run_ns < 2e6 ? 3 : 1;
}

// Readies the buffers for the next sample. A short kernel's time changes by tenths of a microsecond
// with their place, and small ones move for next to nothing, so they move for every sample.
absl::Status Renew(const Variant& variant, v1::Settings::Cache cache, Binding& binding) {
  if (cache == v1::Settings::WARM || !variant.pool->AllSmall())
    return Ready(variant, binding, binding.restore);
  RETURN_IF_ERROR(variant.pool->MoveAll());
  ASSIGN_OR_RETURN(binding, Bind(variant));
  return Ready(variant, binding, binding.fill);
}

// The host's clock has no floor to speak of. What is short is done once before, to wake the driver.
absl::Status SampleProbe(Variant& variant, const Binding& binding, int samples, v1::Block& block) {
  block.add_floor_ns(0);
  for (int i = samples > 1 ? -1 : 0; i < samples; ++i) {
    RETURN_IF_ERROR(Ready(variant, binding, binding.restore));
    const Stopwatch stopwatch;
    RETURN_IF_ERROR(variant.probe(binding));
    if (i >= 0) block.add_raw_ns(stopwatch.Nanoseconds());
  }
  variant.run_ns = Median(block.raw_ns());
  return absl::OkStatus();
}

// The canary, then an empty kernel and the variant by turns.
absl::Status RunBlock(Variant& variant, v1::Settings::Cache cache, const Announce& announce) {
  const int samples = SamplesInBlock(variant.run_ns);

  Runtime& runtime = *variant.runtime;
  ASSIGN_OR_RETURN(Binding binding, Bind(variant));
  announce(v1::Activity::SAMPLING, variant.index, (samples + 1) * LaunchesInRun(*variant.plan));
  RETURN_IF_ERROR(Ready(variant, binding, binding.fill));
  // A warm cache must hold what a run leaves there, not what filling the buffers left.
  if (cache == v1::Settings::WARM) RETURN_IF_ERROR(runtime.Run(binding.pipeline.run));

  v1::Block& block = *variant.result->add_blocks();
  const auto time = [&](std::span<const Launch> launches) {
    const Stopwatch stopwatch;
    absl::StatusOr<double> ns = runtime.Time(launches, cache);
    const double queueing_ns = kQueueingNs * static_cast<double>(launches.size() - 1);
    block.set_waited_ns(
        std::max(block.waited_ns(), stopwatch.Nanoseconds() - queueing_ns - ns.value_or(0)));
    return ns;
  };
  ASSIGN_OR_RETURN(const double canary_ns, time({&runtime.canary(), 1}));
  block.set_canary_ns(canary_ns);
  if (variant.probe) return SampleProbe(variant, binding, samples, block);
  // The floor scatters as much as a short kernel does, and its first reading is 0.15 µs long.
  for (int i = 0; i < std::max(samples, 3); ++i) {
    if (i < samples) RETURN_IF_ERROR(Renew(variant, cache, binding));
    ASSIGN_OR_RETURN(*block.mutable_floor_ns()->Add(), time({&runtime.nothing(), 1}));
    if (i >= samples) continue;
    ASSIGN_OR_RETURN(*block.mutable_raw_ns()->Add(), time(binding.pipeline.run));
  }
  variant.run_ns = Median(block.raw_ns());
  return variant.result->blocks_size() == 1 ? CheckRepeats(variant, binding) : absl::OkStatus();
}

absl::Status RunRound(std::span<Variant> variants, int round, v1::Settings::Cache cache,
                      const Announce& announce) {
  std::set<BufferPool*> moved;
  for (size_t turn = 0; turn < variants.size(); ++turn) {
    Variant& variant = variants[WhoseTurn(round, turn, variants.size())];
    announce(v1::Activity::SAMPLING, variant.index, 0);
    if (moved.insert(variant.pool).second) RETURN_IF_ERROR(variant.pool->MoveAll());
    RETURN_IF_ERROR(RunBlock(variant, cache, announce));
  }
  return absl::OkStatus();
}

void AddSecondReading(const std::optional<v1::Telemetry>& second, v1::Round& round) {
  if (!second || !round.has_telemetry()) return round.clear_telemetry();
  v1::Telemetry& first = *round.mutable_telemetry();
  first.set_throttled(first.throttled() || second->throttled());
  first.set_power_capped(first.power_capped() || second->power_capped());
  first.set_uneven(first.sm_clock_mhz() != second->sm_clock_mhz() ||
                   first.memory_clock_mhz() != second->memory_clock_mhz());
}

}  // namespace

size_t WhoseTurn(size_t round, size_t turn, size_t count) {
  return (round / 2 + (round % 2 == 0 ? turn : count - 1 - turn)) % count;
}

absl::Status Sample(std::span<Variant> variants, const TelemetryReader& telemetry,
                    const Announce& announce, v1::Result& result) {
  RETURN_IF_ERROR(variants[0].runtime->Settle());
  const Stopwatch stopwatch;
  StoppingRule rule;
  do {
    RETURN_IF_ERROR(RunRound(variants, result.rounds_size(), result.settings().cache(), announce));
    v1::Round& round = *result.add_rounds();
    if (const std::optional<v1::Telemetry> reading = telemetry())
      *round.mutable_telemetry() = *reading;
  } while (!rule.Done(result, stopwatch.Seconds()));
  return absl::OkStatus();
}

absl::Status CatchUp(std::span<Variant> variants, const TelemetryReader& telemetry,
                     const Announce& announce, v1::Result& result) {
  RETURN_IF_ERROR(variants[0].runtime->Settle());
  const Stopwatch stopwatch;
  int done = 0;
  while (done < result.rounds_size() && (done < kFewestRounds || done % 2 != 0 ||
                                         stopwatch.Seconds() < result.settings().max_time_s())) {
    RETURN_IF_ERROR(RunRound(variants, done, result.settings().cache(), announce));
    AddSecondReading(telemetry(), *result.mutable_rounds(done++));
  }
  while (result.rounds_size() > done) result.mutable_rounds()->RemoveLast();
  for (v1::VariantResult& variant : *result.mutable_variants()) {
    while (variant.blocks_size() > done) variant.mutable_blocks()->RemoveLast();
  }
  Summarize(result);
  return absl::OkStatus();
}

}  // namespace gpucmp
