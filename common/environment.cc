#include "common/environment.h"

#include <cstdlib>

namespace gpucmp {

std::string Getenv(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::map<std::string, std::string> WorkerEnvironment() {
  std::map<std::string, std::string> environment = {{"PATH", "/usr/local/bin:/usr/bin:/bin"}};
  for (const char* name :
       {// Which devices are visible.
        "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
        "ZE_AFFINITY_MASK",
        // Where drivers and toolkits are.
        "LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
        // Where caches are.
        "HOME", "XDG_CACHE_HOME", "CUDA_CACHE_PATH", "CUDA_CACHE_DISABLE", "POCL_CACHE_DIR"}) {
    // Set but empty matters: for CUDA_VISIBLE_DEVICES it means no GPU.
    if (const char* value = std::getenv(name)) environment[name] = value;
  }
  return environment;
}

}  // namespace gpucmp
