#include "server/worker/probes.h"

#include <random>

#include "absl/strings/str_cat.h"
#include "common/plan.h"
#include "common/status_macros.h"
#include "server/worker/header_tree.h"

namespace gpucmp {
namespace {

absl::StatusOr<std::shared_ptr<std::byte>> HostMemory(Backend& backend, size_t bytes, bool pinned) {
  if (pinned) return backend.Pin(bytes);
  const std::shared_ptr<std::byte[]> memory =              // NOLINT(modernize-avoid-c-arrays)
      std::make_shared_for_overwrite<std::byte[]>(bytes);  // NOLINT(modernize-avoid-c-arrays)
  return std::shared_ptr<std::byte>(memory, memory.get());
}

// Takes the buffer's contents to the host, spoils them on the device, and brings them back.
absl::Status CheckRoundTrip(const Variant& variant, std::span<std::byte> host) {
  ASSIGN_OR_RETURN(const Binding binding, Bind(variant));
  const Buffer& buffer = *binding.buffers[0];
  Runtime& runtime = *variant.runtime;
  RETURN_IF_ERROR(runtime.Run(binding.fill));
  RETURN_IF_ERROR(buffer.contents().Download(0, host));
  Region spoilt = buffer.region();
  spoilt.pattern = support::kNoise;
  spoilt.key = ~spoilt.key;
  RETURN_IF_ERROR(runtime.Run(std::vector{runtime.FillLaunch(spoilt)}));
  RETURN_IF_ERROR(buffer.contents().Upload(0, host));
  ASSIGN_OR_RETURN(const support::Tally tally, runtime.Inspect(buffer.region()));
  if (tally.changed > 0)
    variant.result->add_findings("data that went to the host and back has changed on the way");
  return absl::OkStatus();
}

absl::Status AttachTransfer(const v1::Probe& probe, Variant& variant) {
  const size_t bytes = BytesOf(variant.plan->buffers(0));
  ASSIGN_OR_RETURN(std::shared_ptr<std::byte> memory,
                   HostMemory(variant.runtime->backend(), bytes, probe.pinned()));
  RETURN_IF_ERROR(CheckRoundTrip(variant, {memory.get(), bytes}));
  variant.probe = [memory = std::move(memory), bytes,
                   up = probe.kind() == v1::Probe::UPLOAD](const Binding& binding) {
    Memory& device = binding.buffers[0]->contents();
    return up ? device.Upload(0, {memory.get(), bytes}) : device.Download(0, {memory.get(), bytes});
  };
  return absl::OkStatus();
}

// A macro of its own keeps each build out of the drivers' caches.
absl::Status BuildAnew(Backend& backend, v1::ProgramSource source) {
  (*source.mutable_defines())["GPUCMP_BUILD"] = absl::StrCat(std::random_device()());
  return BuildWithHeaders(source,
                          [&](const v1::ProgramSource& with_paths) {
                            return backend.Build(with_paths, nullptr);
                          })
      .status();
}

}  // namespace

absl::Status AttachProbe(const v1::Probe& probe, Variant& variant) {
  Runtime* const runtime = variant.runtime;
  if (Transfers(probe)) {
    RETURN_IF_ERROR(AttachTransfer(probe, variant));
  } else if (probe.kind() == v1::Probe::LAUNCH) {
    variant.probe = [runtime](const Binding& binding) {
      return runtime->Run(binding.pipeline.run);
    };
  } else if (probe.kind() == v1::Probe::BUILD) {
    variant.probe = [runtime, plan = variant.plan](const Binding&) {
      return BuildAnew(runtime->backend(), plan->program());
    };
  }
  // The checked run says nothing of a transfer's or a build's time, so the first block is short.
  if (variant.probe && probe.kind() != v1::Probe::LAUNCH) variant.run_ns = 1e9;
  return absl::OkStatus();
}

}  // namespace gpucmp
