#pragma once

#include "absl/strings/string_view.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Whether the buffer's contents after a run are compared.
inline bool IsOutput(const v1::BufferPlan& plan) {
  return plan.role() == v1::Buffer::OUT || plan.role() == v1::Buffer::INOUT;
}

inline uint64_t BytesOf(const v1::BufferPlan& plan) { return plan.count() * plan.element_bytes(); }

// Whether the host makes the contents, rather than a kernel on the device.
inline bool FromHost(const v1::Contents& contents) {
  return contents.has_file() || !contents.fills().empty();
}

// Buffers move through so many allocations, each with so much around the buffer at most.
inline constexpr size_t kMostHomes = 4;
inline constexpr double kBufferOverhead = 3 << 20;

// What a buffer needs at least in each API. Contents from the host stay beside it, to restore it.
inline double NeededBytes(const v1::BufferPlan& plan) {
  const double bytes = static_cast<double>(plan.count()) * plan.element_bytes();
  return (FromHost(plan.first()) ? 2 : 1) * bytes + kBufferOverhead;
}

inline int LaunchesInRun(const v1::VariantPlan& plan) {
  return plan.setup_size() + plan.launches_size();
}

inline const v1::Stage& StageOf(const v1::VariantPlan& plan, const v1::LaunchPlan& launch) {
  return plan.stages(static_cast<int>(launch.stage()));
}

inline bool Profiles(const v1::Plan& plan) {
  return plan.purpose() == v1::Plan::DISASSEMBLE || plan.purpose() == v1::Plan::COUNT;
}

inline bool Transfers(const v1::Probe& probe) {
  return probe.kind() == v1::Probe::UPLOAD || probe.kind() == v1::Probe::DOWNLOAD;
}

// Whether nothing has yet ruled the variant out.
inline bool Runnable(const v1::VariantResult& variant) {
  return variant.status() == v1::VariantResult::STATUS_UNSPECIFIED;
}

inline void RuleOut(v1::VariantResult& variant, v1::VariantResult::Status status,
                    absl::string_view message) {
  variant.set_status(status);
  variant.set_message(std::string(message));
}

// Rules out every variant that nothing has ruled out yet.
inline void RuleOutRest(v1::Plan& plan, v1::VariantResult::Status status,
                        absl::string_view message) {
  for (v1::VariantPlan& variant : *plan.mutable_variants()) {
    if (Runnable(variant.outcome())) RuleOut(*variant.mutable_outcome(), status, message);
  }
}

// The result of a plan before anything has run.
inline v1::Result StartResult(const v1::Plan& plan) {
  v1::Result result;
  *result.mutable_device() = plan.device();
  *result.mutable_settings() = plan.settings();
  *result.mutable_params() = plan.params();
  for (const v1::VariantPlan& variant : plan.variants()) *result.add_variants() = variant.outcome();
  return result;
}

}  // namespace gpucmp
