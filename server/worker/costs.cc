#include "server/worker/costs.h"

#include <cmath>

#include "common/status_macros.h"
#include "common/stopwatch.h"

namespace gpucmp {
namespace {

// More would only delay the answer: the rate is long steady by then.
constexpr size_t kMostTransferBytes = size_t{1} << 30;
constexpr int kOverheadLaunches = 100;

// Copies the inputs up or the outputs down, and returns the number of bytes.
absl::StatusOr<double> Transfer(const Binding& binding, std::span<std::byte> staging, bool up) {
  size_t total = 0;
  for (const Buffer* buffer : binding.buffers) {
    const v1::Buffer::Role role = buffer->plan().role();
    if (role != v1::Buffer::INOUT && role != (up ? v1::Buffer::IN : v1::Buffer::OUT)) continue;
    const size_t bytes = std::min(buffer->region().bytes, kMostTransferBytes - total);
    for (size_t offset = 0; offset < bytes; offset += staging.size()) {
      const std::span<std::byte> chunk = staging.first(std::min(staging.size(), bytes - offset));
      RETURN_IF_ERROR(up ? buffer->contents().Upload(offset, chunk)
                         : buffer->contents().Download(offset, chunk));
    }
    total += bytes;
  }
  return static_cast<double>(total);
}

}  // namespace

absl::Status MeasureCosts(const Variant& variant) {
  Runtime& runtime = *variant.runtime;
  ASSIGN_OR_RETURN(const Binding binding, Bind(variant));
  ASSIGN_OR_RETURN(const std::span<std::byte> staging, runtime.Staging());
  // A CPU's pages are mapped at first touch, which is no part of a transfer.
  RETURN_IF_ERROR(runtime.Run(binding.fill));
  v1::ColdCosts& cold = *variant.result->mutable_cold();
  Stopwatch stopwatch;
  ASSIGN_OR_RETURN(const double downloaded, Transfer(binding, staging, /*up=*/false));
  cold.set_download_bytes(downloaded);
  cold.set_download_ns(downloaded == 0 ? 0 : stopwatch.Nanoseconds());
  stopwatch.Lap();
  ASSIGN_OR_RETURN(const double uploaded, Transfer(binding, staging, /*up=*/true));
  cold.set_upload_bytes(uploaded);
  cold.set_upload_ns(uploaded == 0 ? 0 : stopwatch.Nanoseconds());

  const std::vector<Launch> launches(kOverheadLaunches, runtime.nothing());
  // The first launch after the other API's turn waits for the GPU to switch contexts.
  RETURN_IF_ERROR(runtime.Run(std::span(launches).first(1)));
  stopwatch.Lap();
  RETURN_IF_ERROR(runtime.Run(launches));
  variant.result->set_launch_overhead_ns(std::round(stopwatch.Nanoseconds() / kOverheadLaunches));
  return absl::OkStatus();
}

}  // namespace gpucmp
