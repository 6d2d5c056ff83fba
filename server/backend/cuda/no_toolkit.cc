#include "server/backend/cuda/devices.h"

namespace gpucmp {

absl::StatusOr<std::vector<FoundDevice>> FindCudaDevices() {
  return absl::UnimplementedError(
      "this gpucmp was built without a CUDA toolkit; install one and build again");
}

absl::StatusOr<v1::ProgramImage> CompileWithoutGpu(const v1::ProgramSource& /*source*/) {
  return FindCudaDevices().status();
}

}  // namespace gpucmp
