#pragma once

#include <map>
#include <memory>
#include <random>
#include <string>

#include "common/job/type.h"
#include "server/worker/runtime.h"

namespace gpucmp {

// One of a job's buffers in one API's memory, between its guard zones.
class Buffer {
 public:
  // It has no memory until Move().
  Buffer(Runtime& runtime, v1::BufferPlan plan);

  // Gives it a new place, with undefined contents.
  absl::Status Move(std::mt19937_64& random);

  const v1::BufferPlan& plan() const { return plan_; }
  Type type() const { return type_; }
  Runtime& runtime() const { return runtime_; }
  const Region& region() const { return region_; }
  // The buffer without its guards, as kernels get it.
  Memory& contents() const { return *contents_; }

 private:
  Runtime& runtime_;
  v1::BufferPlan plan_;
  Type type_;
  Region region_;
  std::unique_ptr<Memory> memory_;
  std::unique_ptr<Memory> contents_;  // A view, so after memory_.
};

// The buffers of one job in one API. Variants share a buffer where they plan it alike, so their
// difference does not include that of its place.
class BufferPool {
 public:
  explicit BufferPool(Runtime& runtime) : runtime_(runtime) {}

  // The buffer stays valid until it is taken.
  absl::StatusOr<Buffer*> Get(const v1::BufferPlan& plan);
  // Removes a buffer that Get() has made; the next Get() makes another.
  std::unique_ptr<Buffer> Take(const v1::BufferPlan& plan);
  absl::Status MoveAll();

 private:
  Runtime& runtime_;
  std::mt19937_64 random_{std::random_device()()};
  std::map<std::string, std::unique_ptr<Buffer>> buffers_;
};

}  // namespace gpucmp
