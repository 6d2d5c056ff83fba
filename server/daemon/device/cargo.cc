#include "server/daemon/device/cargo.h"

#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/util/delimited_message_util.h>

#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/job/limits.h"
#include "common/plan.h"

namespace gpucmp {
namespace {

// What a chunk holds beside its content: two names, a type and numbers.
constexpr uint64_t kLabelBytes = 4096;

uint64_t SumOfOutputs(const v1::Plan& plan, absl::FunctionRef<uint64_t(uint64_t bytes)> of) {
  uint64_t sum = 0;
  for (const v1::VariantPlan& variant : plan.variants()) {
    if (!plan.settings().send_outputs() || !Runnable(variant.outcome())) continue;
    for (const v1::BufferPlan& buffer : variant.buffers())
      sum += IsOutput(buffer) ? of(BytesOf(buffer)) : 0;
  }
  return sum;
}

absl::Status CannotKeep(const absl::Status& error) {
  return absl::AbortedError(absl::StrCat("the daemon cannot keep the outputs: ", error.message()));
}

}  // namespace

uint64_t OutputBytes(const v1::Plan& plan) {
  return SumOfOutputs(plan, [](uint64_t bytes) { return bytes; });
}

Spool::Spool(const v1::Plan& plan, std::filesystem::path folder)
    : folder_(std::move(folder)), room_bytes_(SumOfOutputs(plan, [](uint64_t bytes) {
        return bytes + (bytes / limits::kChunkBytes + 1) * kLabelBytes;
      })) {}

absl::Status Spool::Add(const v1::OutputChunk& chunk) {
  const uint64_t bytes = std::max(chunk.ByteSizeLong(), chunk.content().size() + kLabelBytes);
  if (bytes > std::min(room_bytes_, limits::kChunkBytes + kLabelBytes))
    return absl::DataLossError("sent more outputs than the job has");
  room_bytes_ -= bytes;
  if (!file_.valid()) {
    absl::StatusOr<Descriptor> file = CreateNamelessFile(folder_);
    if (!file.ok()) return CannotKeep(file.status());
    file_ = *std::move(file);
  }
  if (!google::protobuf::util::SerializeDelimitedToFileDescriptor(chunk, file_.get()))
    return CannotKeep(SystemError("cannot write in " + folder_.string()));
  ++chunks_;
  return absl::OkStatus();
}

absl::Status Spool::Replay(absl::FunctionRef<bool(v1::OutputChunk)> each) const {
  if (chunks_ == 0) return absl::OkStatus();
  lseek(file_.get(), 0, SEEK_SET);
  google::protobuf::io::FileInputStream stream(file_.get(), 256 << 10);
  for (uint64_t count = 0; count < chunks_; ++count) {
    v1::OutputChunk chunk;
    if (!google::protobuf::util::ParseDelimitedFromZeroCopyStream(&chunk, &stream, nullptr))
      return CannotKeep(absl::DataLossError("the disk in " + folder_.string() + " has lost them"));
    if (!each(std::move(chunk))) break;
  }
  return absl::OkStatus();
}

}  // namespace gpucmp
