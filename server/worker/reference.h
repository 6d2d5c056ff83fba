#pragma once

#include <memory>
#include <vector>

#include "server/worker/variant.h"

namespace gpucmp {

// The baseline's outputs, kept on the device while the other variants are checked.
class Reference {
 public:
  // Takes the outputs of `baseline`, on which RunChecked() has just run, out of its pool.
  explicit Reference(const Variant& baseline);

  // Sets what `comparison` says of outputs, for a variant on which RunChecked() has just run.
  // Outputs with equal digests never leave the device.
  absl::Status Compare(const Variant& variant, v1::Comparison& comparison) const;

  // Frees the outputs on the device, so that their context can be destroyed.
  absl::Status MoveToHost();

 private:
  struct Output {
    v1::BufferPlan plan;
    std::unique_ptr<Buffer> on_device;  // Null once `on_host` holds it.
    std::vector<std::byte> on_host;
  };

  const v1::VariantResult& result_;
  std::vector<Output> outputs_;  // In the order of result_.outputs().
};

}  // namespace gpucmp
