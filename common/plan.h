#pragma once

#include "absl/strings/string_view.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Whether the buffer's contents after a run are compared.
inline bool IsOutput(const v1::BufferPlan& plan) {
  return plan.role() == v1::Buffer::OUT || plan.role() == v1::Buffer::INOUT;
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
