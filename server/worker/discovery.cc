#include "server/worker/discovery.h"

#include <future>

#include "server/backend/cuda/devices.h"
#include "server/backend/opencl/devices.h"

namespace gpucmp {

Host DiscoverHost() {
  // Each driver takes a tenth of a second or more to start.
  auto cuda = std::async(std::launch::async, FindCudaDevices);
  const std::vector<FoundDevice> opencl = FindOpenClDevices();
  return JoinDevices(cuda.get(), opencl, NvidiaPresent());
}

}  // namespace gpucmp
