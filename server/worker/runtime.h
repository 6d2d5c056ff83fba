#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/backend/backend.h"
#include "server/worker/program_cache.h"
#include "server/worker/support.h"

namespace gpucmp {

inline constexpr size_t kStagingBytes = size_t{16} << 20;

// A buffer between two guard zones, and what it holds at first.
struct Region {
  const Memory* memory = nullptr;
  uint64_t start = 0;  // Where the front guard starts; a multiple of 8.
  uint64_t bytes = 0;  // Without the guards.
  uint32_t width = 8;  // Bytes in one value.
  support::Pattern pattern = support::kConstant;
  uint64_t key = 0;  // The constant 64-bit word, or the seed.
  // Each buffer has its own, or a kernel that copies past the end would leave the guard as it was.
  uint64_t guard_seed = 0;
  // Sizes of the guards: multiples of 8, counted from the buffer's first and past its last word.
  uint64_t front_bytes = support::kGuardBytes;
  uint64_t back_bytes = support::kGuardBytes;
  const Memory* original = nullptr;  // What kCopy copies, in whole words.
};

// One API kept warm on one device: its context, its programs and the worker's own kernels.
class Runtime {
 public:
  static absl::StatusOr<std::unique_ptr<Runtime>> Open(const BackendFactory& factory,
                                                       const v1::Device& device, DiskCache disk);

  Backend& backend() { return *backend_; }
  ProgramCache& programs() { return programs_; }
  double context_ns() const { return context_ns_; }

  // Page-locked host memory of kStagingBytes; the same on every call.
  absl::StatusOr<std::span<std::byte>> Staging();

  // Gives the region its first contents and its guards.
  Launch FillLaunch(const Region& region) const;
  // Holds the region against what FillLaunch() wrote.
  absl::StatusOr<support::Tally> Inspect(const Region& region);

  const Launch& canary() const { return canary_; }
  const Launch& nothing() const { return nothing_; }

  // Runs launches without timing them, and waits.
  absl::Status Run(std::span<const Launch> launches) {
    return launches.empty() ? absl::OkStatus() : backend_->Run(launches, {}).status();
  }

  // What the timer reads for `launches`, floor included, with the cache in the given state.
  absl::StatusOr<double> Time(std::span<const Launch> launches, v1::Settings::Cache cache);

  // Waits, for half a second at most, until the GPU's memory is as fast as it has been. The driver
  // clears freed memory in the background, which slows a kernel that is bound by memory by 8%.
  absl::Status Settle();

 private:
  Runtime(std::unique_ptr<Backend> backend, const v1::Device& device, DiskCache disk);
  absl::Status LoadSupport(const v1::Device& device);
  absl::Status PrepareFlush(const v1::Device& device);
  absl::StatusOr<double> TimeFlush();
  Launch SupportLaunch(support::KernelId kernel, uint64_t groups, std::vector<Argument> args) const;
  Launch RegionLaunch(support::KernelId kernel, const Region& region) const;

  std::unique_ptr<Backend> backend_;  // Before all that it made.
  ProgramCache programs_;
  double context_ns_ = 0;
  std::shared_ptr<LoadedProgram> support_;
  std::shared_ptr<std::byte> staging_;
  std::unique_ptr<Memory> tallies_;
  std::unique_ptr<Memory> flush_memory_;
  double best_flush_ns_ = 0;
  Launch flush_;
  Launch spin_;
  Launch canary_;
  Launch nothing_;
};

}  // namespace gpucmp
