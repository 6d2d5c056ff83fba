#include "server/backend/cuda/devices.h"

namespace gpucmp {

absl::StatusOr<std::vector<FoundDevice>> FindCudaDevices() {
  return absl::UnimplementedError(
      "this gpucmp was built without a CUDA toolkit; install one and build again");
}

}  // namespace gpucmp
