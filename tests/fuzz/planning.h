#pragma once

#include "absl/status/statusor.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

inline constexpr const char* kSoundJob = R"(params = { n = 8 }
data = { x = { type = "int", count = "n", role = "out" } }
launch = { kernel = "k", args = ["x"], threads = "n", group = 8 }
variants = { a = { source = "k.cl" } })";

inline v1::Device FuzzDevice() {
  v1::Device device;
  device.set_memory_bytes(1 << 30);
  for (const v1::Api api : {v1::CUDA, v1::OPENCL}) {
    v1::ApiSupport& support = *device.add_apis();
    support.set_api(api);
    support.set_state(v1::ApiSupport::READY);
    support.set_max_group_threads(1024);
    support.mutable_max_grid()->Resize(3, 65535);
    support.set_max_buffer_bytes(1 << 28);
  }
  return device;
}

// Whether the error blames the input, or the plan would reach a worker whole.
inline bool IsSound(const absl::StatusOr<v1::Plan>& plan) {
  return plan.ok() ? v1::Plan().ParseFromString(plan->SerializeAsString())
                   : absl::IsInvalidArgument(plan.status());
}

}  // namespace gpucmp
