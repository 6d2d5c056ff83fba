#include "server/worker/runtime.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "common/embedded_files.h"
#include "common/stats/estimate.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"

namespace gpucmp {

const EmbeddedFiles& WorkerFiles();

namespace {

constexpr size_t kCachedPrograms = 64;

template <typename Value>
std::string ValueBytes(Value value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

v1::ProgramSource SupportSource() {
  v1::ProgramSource source;
  source.mutable_source()->set_name("support.cl");
  source.mutable_source()->set_content(WorkerFiles().at("support.cl"));
  for (const char* kernel : {"fill", "inspect", "flush", "canary", "nothing"})
    source.add_kernels(kernel);
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, uint64_t>>{
           {"GROUP_SIZE", support::kGroupSize},
           {"PATTERN_COPY", support::kCopy},
           {"FLUSH_LOADS", support::kFlushLoads},
           {"PATTERN_CONSTANT", support::kConstant},
           {"PATTERN_NOISE", support::kNoise},
           {"PATTERN_UNIT_FLOATS", support::kUnitFloats}}) {
    (*source.mutable_defines())[name] = absl::StrCat(value);
  }
  return source;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Runtime>> Runtime::Open(const BackendFactory& factory,
                                                       const v1::Device& device, DiskCache disk) {
  const Stopwatch stopwatch;
  ASSIGN_OR_RETURN(std::unique_ptr<Backend> backend, factory());
  const double context_ns = stopwatch.Nanoseconds();
  std::unique_ptr<Runtime> runtime(new Runtime(std::move(backend), device, std::move(disk)));
  runtime->context_ns_ = context_ns;
  RETURN_IF_ERROR(runtime->LoadSupport(device));
  return runtime;
}

Runtime::Runtime(std::unique_ptr<Backend> backend, const v1::Device& device, DiskCache disk)
    : backend_(std::move(backend)),
      programs_(*backend_, device, std::move(disk), kCachedPrograms) {}

Launch Runtime::SupportLaunch(support::KernelId kernel, uint64_t groups,
                              std::vector<Argument> args) const {
  Launch launch{
      .kernel = support_->program.kernels[kernel].get(), .geometry = {}, .args = std::move(args)};
  const uint64_t group = kernel == support::kNothing ? 1 : support::kGroupSize;
  launch.geometry.add_threads(groups * group);
  launch.geometry.add_group(group);
  return launch;
}

// The launches are queued behind a lead that is still running when the host has finished, so the
// timer reads no host latency. They are also the last thing in the queue: while a GPU has more
// commands to fetch, its timers read up to 1.5 µs longer, by an amount that no floor follows.
absl::StatusOr<double> Runtime::Time(std::span<const Launch> launches, v1::Settings::Cache cache) {
  return backend_->Run({cache == v1::Settings::COLD ? &flush_ : &spin_, 1}, launches);
}

absl::Status Runtime::Settle() {
  if (flush_memory_ == nullptr) return absl::OkStatus();
  const Stopwatch stopwatch;
  double flush_ns = 0;
  do {
    ASSIGN_OR_RETURN(flush_ns, TimeFlush());
  } while (flush_ns > 1.05 * best_flush_ns_ && stopwatch.Seconds() < 0.5);
  // If it stayed slow the clocks have changed, and the next job must not wait for the old ones.
  if (flush_ns < best_flush_ns_ || flush_ns > 1.05 * best_flush_ns_) best_flush_ns_ = flush_ns;
  return absl::OkStatus();
}

absl::StatusOr<double> Runtime::TimeFlush() {
  std::array<double, 3> times{};
  for (double& time : times) {
    ASSIGN_OR_RETURN(time, Time({&flush_, 1}, v1::Settings::WARM));
  }
  return Median(times);
}

absl::Status Runtime::LoadSupport(const v1::Device& device) {
  ASSIGN_OR_RETURN(const ProgramCache::Found found, programs_.Get(SupportSource()));
  support_ = found.loaded;
  ASSIGN_OR_RETURN(tallies_, backend_->Allocate(support::kMostGroups * sizeof(support::Tally)));

  // On a GPU a step takes about five cycles: 20 µs for the canary, and 40 for the spin.
  const bool gpu = device.kind() == v1::Device::GPU;
  const uint32_t steps = gpu ? 8192 : 256;
  canary_ =
      SupportLaunch(support::kCanary, device.compute_units(), {ValueBytes(steps), tallies_.get()});
  spin_ = SupportLaunch(support::kCanary, 1, {ValueBytes(2 * steps), tallies_.get()});
  nothing_ = SupportLaunch(support::kNothing, 1, {ValueBytes(0U)});
  flush_ = spin_;
  if (gpu) RETURN_IF_ERROR(PrepareFlush(device));
  // A kernel's first launch is slow, which must not happen inside a block.
  return Run(std::vector{canary_, spin_, nothing_, flush_});
}

absl::Status Runtime::PrepareFlush(const v1::Device& device) {
  // Some OpenCL drivers report a smaller cache than the last level, hence the lower bound.
  const uint64_t wanted =
      std::min(std::max(2 * device.l2_bytes(), uint64_t{96} << 20), device.memory_bytes() / 8);
  constexpr uint64_t kGroupBytes = support::kGroupSize * support::kFlushLoads * 16;
  const uint64_t groups = wanted / kGroupBytes;
  ASSIGN_OR_RETURN(flush_memory_, backend_->Allocate(groups * kGroupBytes));
  flush_ = SupportLaunch(support::kFlush, groups, {flush_memory_.get(), tallies_.get()});
  // Noise, because some GPUs compress regular data and would hold more of it in the cache.
  const Launch fill = FillLaunch({.memory = flush_memory_.get(),
                                  .bytes = groups * kGroupBytes - 2 * support::kGuardBytes,
                                  .pattern = support::kNoise});
  RETURN_IF_ERROR(Run({&fill, 1}));
  ASSIGN_OR_RETURN(best_flush_ns_, TimeFlush());
  return absl::OkStatus();
}

absl::StatusOr<std::span<std::byte>> Runtime::Staging() {
  if (staging_ == nullptr) {
    ASSIGN_OR_RETURN(staging_, backend_->Pin(kStagingBytes));
  }
  return std::span(staging_.get(), kStagingBytes);
}

Launch Runtime::FillLaunch(const Region& region) const {
  return RegionLaunch(support::kFill, region);
}

absl::StatusOr<support::Tally> Runtime::Inspect(const Region& region) {
  Launch launch = RegionLaunch(support::kInspect, region);
  launch.args.emplace_back(tallies_.get());
  RETURN_IF_ERROR(Run({&launch, 1}));
  std::vector<support::Tally> parts(launch.geometry.threads(0) / support::kGroupSize);
  RETURN_IF_ERROR(tallies_->Download(0, std::as_writable_bytes(std::span(parts))));
  support::Tally total;
  for (const support::Tally& part : parts) {
    total.digest += part.digest;
    total.changed += part.changed;
    total.nans += part.nans;
    total.first_damage = std::min(total.first_damage, part.first_damage);
  }
  return total;
}

Launch Runtime::RegionLaunch(support::KernelId kernel, const Region& region) const {
  const auto divide_up = [](uint64_t a, uint64_t b) { return (a + b - 1) / b; };
  const uint64_t words = divide_up(region.bytes, 8) + (region.front_bytes + region.back_bytes) / 8;
  const uint64_t share =
      support::kGroupSize * divide_up(words, support::kGroupSize * support::kMostGroups);
  return SupportLaunch(
      kernel, divide_up(words, share),
      {region.memory, ValueBytes(region.start / 8), ValueBytes(region.front_bytes / 8),
       ValueBytes(words), ValueBytes(region.bytes), ValueBytes(share), ValueBytes(region.width),
       ValueBytes(region.pattern), ValueBytes(region.key), ValueBytes(region.guard_seed),
       region.original != nullptr ? region.original : tallies_.get()});
}

}  // namespace gpucmp
