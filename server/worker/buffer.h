#pragma once

#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "common/job/type.h"
#include "server/worker/host_data.h"
#include "server/worker/runtime.h"

namespace gpucmp {

// What a job may still take of the device's memory, in all APIs together.
struct MemoryBudget {
  explicit MemoryBudget(uint64_t cap) : cap_bytes(cap), left_bytes(cap) {}
  // Whoever frees the memory gives its bytes back.
  absl::StatusOr<std::unique_ptr<Memory>> Allocate(Backend& backend, uint64_t bytes);

  uint64_t cap_bytes;
  uint64_t left_bytes;
};

// One of a job's buffers in one API's memory, between its guard zones.
class Buffer {
 public:
  // It has no memory until Move(). `budget` must outlive it. `original` holds its first contents if
  // they come from the host.
  Buffer(Runtime& runtime, MemoryBudget& budget, v1::BufferPlan plan, const Memory* original);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { budget_.left_bytes += homes_.size() * HomeBytes(); }

  // Gives it a new place, with undefined contents: in new memory while `spare_bytes` allows and is
  // drawn on, and then elsewhere in memory that it has had. It frees nothing, because the driver
  // clears freed memory in the background and so slows kernels down.
  absl::Status Move(std::mt19937_64& random, uint64_t& spare_bytes);

  // Whether it has so much room around it that it never needs new memory.
  bool small() const { return 4 * region_.bytes <= slack_bytes_; }

  const v1::BufferPlan& plan() const { return plan_; }
  Type type() const { return type_; }
  Runtime& runtime() const { return runtime_; }
  const Region& region() const { return region_; }
  // With guards that reach to both ends of its memory.
  Region WideRegion() const;
  // The buffer without its guards, as kernels get it.
  Memory& contents() const { return *contents_; }
  // Copies a part of it into the first or second half of its runtime's staging memory.
  absl::StatusOr<std::span<std::byte>> Fetch(size_t offset, size_t size, size_t half = 0) const;

 private:
  size_t HomeBytes() const { return region_.bytes + 2 * support::kGuardBytes + slack_bytes_; }
  absl::Status AddHome();

  Runtime& runtime_;
  MemoryBudget& budget_;
  v1::BufferPlan plan_;
  Type type_;
  Region region_;
  size_t slack_bytes_;
  size_t moves_ = 0;
  std::vector<std::unique_ptr<Memory>> homes_;
  std::unique_ptr<Memory> contents_;  // A view, so after homes_.
};

// The buffers of one job in one API. Variants share a buffer where they plan it alike, so their
// difference does not include that of its place.
class BufferPool {
 public:
  // Beside the buffers themselves it takes a sixteenth of the device's memory at most.
  BufferPool(Runtime& runtime, const v1::Device& device, MemoryBudget& budget, HostData& host)
      : runtime_(runtime), budget_(budget), host_(host), spare_bytes_(device.memory_bytes() / 16) {}
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool() { budget_.left_bytes += originals_bytes_; }

  // The buffer stays valid until it is taken. InvalidArgument if its fill fails.
  absl::StatusOr<Buffer*> Get(const v1::BufferPlan& plan);
  // Removes a buffer that Get() has made; the next Get() makes another.
  std::unique_ptr<Buffer> Take(const v1::BufferPlan& plan);
  absl::Status MoveAll();
  // Whether moving and filling all buffers takes mere microseconds.
  bool AllSmall() const;

 private:
  absl::Status AddOriginal(const std::string& key, const v1::BufferPlan& plan);

  Runtime& runtime_;
  MemoryBudget& budget_;
  HostData& host_;
  uint64_t spare_bytes_;
  // Contents from the host are uploaded once, and copied on the device for each run.
  std::map<std::string, std::unique_ptr<Memory>> originals_;
  uint64_t originals_bytes_ = 0;
  std::mt19937_64 random_{std::random_device()()};
  std::map<std::string, std::unique_ptr<Buffer>> buffers_;
};

}  // namespace gpucmp
