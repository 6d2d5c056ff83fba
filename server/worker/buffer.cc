#include "server/worker/buffer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/hash.h"
#include "common/plan.h"
#include "common/status_macros.h"
#include "common/units.h"

namespace gpucmp {
namespace {

constexpr size_t kStepBytes = 4096;
constexpr size_t kLeastSlackBytes = size_t{256} << 10;
// GPUs map memory in pages of this size. A small buffer that straddles two costs a kernel another
// 0.3 µs, so allocations are whole pages and buffers move within them.
constexpr size_t kPageBytes = size_t{2} << 20;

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

Region FirstContents(const v1::BufferPlan& plan, Type type, const Memory* original) {
  const v1::Contents& first = plan.first();
  Region region{.bytes = BytesOf(plan), .width = static_cast<uint32_t>(type.width)};
  region.guard_seed = ~Hash64(plan.name());
  if (original != nullptr) {
    region.pattern = support::kCopy;
    region.original = original;
  } else if (first.has_bits()) {
    region.key = Repeat(first.bits(), type.width);
  } else if (first.poison() && type.kind == Type::kFloat) {
    region.key = Repeat(FloatPoison(type.width), type.width);
  } else if (first.poison() && plan.structs()) {
    // NaN for any float or double among its fields.
    region.key = Repeat(0x7ff8'dead, 4);
  } else {
    region.pattern = first.poison()              ? support::kNoise
                     : type.kind == Type::kFloat ? support::kUnitFloats
                                                 : support::kSmallIntegers;
    region.key = Hash64(first.seed());
  }
  return region;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Memory>> MemoryBudget::Allocate(Backend& backend, uint64_t bytes) {
  if (bytes > left_bytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the buffers of all variants take more than the ",
                     FormatBytes(static_cast<double>(cap_bytes)), " that a job may have"));
  }
  ASSIGN_OR_RETURN(std::unique_ptr<Memory> memory, backend.Allocate(bytes));
  left_bytes -= bytes;
  return memory;
}

Buffer::Buffer(Runtime& runtime, MemoryBudget& budget, v1::BufferPlan plan, const Memory* original)
    : runtime_(runtime),
      budget_(budget),
      plan_(std::move(plan)),
      type_(ParseType(plan_.type()).value()),
      region_(FirstContents(plan_, type_, original)),
      slack_bytes_(SlackFor(region_.bytes)) {}

absl::Status Buffer::AddHome() {
  ASSIGN_OR_RETURN(std::unique_ptr<Memory> home, budget_.Allocate(runtime_.backend(), HomeBytes()));
  homes_.push_back(std::move(home));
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

absl::StatusOr<std::span<std::byte>> Buffer::Fetch(size_t offset, size_t size, size_t half) const {
  ASSIGN_OR_RETURN(const std::span<std::byte> staging, runtime_.Staging());
  const std::span<std::byte> chunk = staging.subspan(half * kStagingBytes / 2, size);
  RETURN_IF_ERROR(contents_->Download(offset, chunk));
  return chunk;
}

absl::Status BufferPool::AddOriginal(const std::string& key, const v1::BufferPlan& plan) {
  ASSIGN_OR_RETURN(const std::span<const std::byte> contents, host_.Contents(plan));
  const uint64_t bytes = (contents.size() + 7) / 8 * 8;
  ASSIGN_OR_RETURN(std::unique_ptr<Memory> original, budget_.Allocate(runtime_.backend(), bytes));
  originals_bytes_ += bytes;
  RETURN_IF_ERROR(original->Upload(0, contents));
  originals_[key] = std::move(original);
  return absl::OkStatus();
}

absl::StatusOr<Buffer*> BufferPool::Get(const v1::BufferPlan& plan) {
  const std::string key = plan.SerializeAsString();
  if (!buffers_.contains(key)) {
    if (FromHost(plan.first()) && originals_[key] == nullptr)
      RETURN_IF_ERROR(AddOriginal(key, plan));
    auto buffer = std::make_unique<Buffer>(runtime_, budget_, plan, originals_[key].get());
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
