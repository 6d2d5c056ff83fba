#include "server/worker/buffer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/hash.h"
#include "common/status_macros.h"
#include "common/units.h"

namespace gpucmp {
namespace {

constexpr size_t kStepBytes = 4096;
constexpr size_t kLeastSlackBytes = size_t{256} << 10;
// GPUs map memory in pages of this size. A small buffer that straddles two costs a kernel another
// 0.3 µs, so allocations are whole pages and buffers move within them.
constexpr size_t kPageBytes = size_t{2} << 20;

constexpr size_t kMostHomes = 4;

size_t SlackFor(size_t bytes) {
  const size_t needed = bytes + 2 * support::kGuardBytes;
  return (needed + kLeastSlackBytes + kPageBytes - 1) / kPageBytes * kPageBytes - needed;
}

uint64_t Repeat(uint64_t lane, int width) {
  for (int bits = 8 * width; bits < 64; bits *= 2) lane |= lane << bits;
  return lane;
}

// A quiet NaN with a payload that arithmetic does not make.
uint64_t FloatPoison(int width) {
  return width == 2 ? 0x7ead : width == 4 ? 0x7fc0'dead : 0x7ff8'dead'dead'dead;
}

Region FirstContents(const v1::BufferPlan& plan, Type type) {
  Region region{.bytes = plan.count() * type.size(), .width = static_cast<uint32_t>(type.width)};
  region.guard_seed = ~Hash64(plan.name());
  const bool out = plan.role() == v1::Buffer::OUT;
  if (plan.has_fill_bits()) {
    region.key = Repeat(plan.fill_bits(), type.width);
  } else if (type.kind == Type::kFloat && out) {
    region.key = Repeat(FloatPoison(type.width), type.width);
  } else {
    region.pattern = out                         ? support::kNoise
                     : type.kind == Type::kFloat ? support::kUnitFloats
                                                 : support::kSmallIntegers;
    region.key = Hash64(plan.name());
  }
  return region;
}

}  // namespace

Buffer::Buffer(Runtime& runtime, MemoryBudget& budget, v1::BufferPlan plan)
    : runtime_(runtime),
      budget_(budget),
      plan_(std::move(plan)),
      type_(ParseType(plan_.type()).value()),
      region_(FirstContents(plan_, type_)),
      slack_bytes_(SlackFor(region_.bytes)) {}

absl::Status Buffer::AddHome() {
  if (HomeBytes() > budget_.left_bytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the buffers of all variants take more than the ",
                     FormatBytes(static_cast<double>(budget_.cap_bytes)), " that a job may have"));
  }
  ASSIGN_OR_RETURN(std::unique_ptr<Memory> home, runtime_.backend().Allocate(HomeBytes()));
  homes_.push_back(std::move(home));
  budget_.left_bytes -= HomeBytes();
  return absl::OkStatus();
}

absl::Status Buffer::Move(std::mt19937_64& random, uint64_t& spare_bytes) {
  if (homes_.empty()) {
    RETURN_IF_ERROR(AddHome());
  } else if (!small() && homes_.size() < kMostHomes && HomeBytes() <= spare_bytes) {
    const absl::Status added = AddHome();
    // On a device that others have filled, or under a tight cap, one home must do.
    if (!absl::IsResourceExhausted(added)) RETURN_IF_ERROR(added);
    spare_bytes = added.ok() ? spare_bytes - HomeBytes() : 0;
  }
  Memory& home = *homes_[moves_++ % homes_.size()];
  region_.memory = &home;
  region_.start = random() % (slack_bytes_ / kStepBytes) * kStepBytes;
  ASSIGN_OR_RETURN(contents_, home.View(region_.start + support::kGuardBytes, region_.bytes));
  return absl::OkStatus();
}

Region Buffer::WideRegion() const {
  Region wide = region_;
  wide.start = 0;
  wide.front_bytes += region_.start;
  wide.back_bytes += (slack_bytes_ - region_.start) / 8 * 8;
  return wide;
}

absl::StatusOr<Buffer*> BufferPool::Get(const v1::BufferPlan& plan) {
  const std::string key = plan.SerializeAsString();
  if (!buffers_.contains(key)) {
    auto buffer = std::make_unique<Buffer>(runtime_, budget_, plan);
    RETURN_IF_ERROR(buffer->Move(random_, spare_bytes_));
    buffers_[key] = std::move(buffer);
  }
  return buffers_[key].get();
}

std::unique_ptr<Buffer> BufferPool::Take(const v1::BufferPlan& plan) {
  return std::move(buffers_.extract(plan.SerializeAsString()).mapped());
}

absl::Status BufferPool::MoveAll() {
  for (const auto& [key, buffer] : buffers_) RETURN_IF_ERROR(buffer->Move(random_, spare_bytes_));
  return absl::OkStatus();
}

bool BufferPool::AllSmall() const {
  return std::ranges::all_of(buffers_, [](const auto& entry) { return entry.second->small(); });
}

}  // namespace gpucmp
