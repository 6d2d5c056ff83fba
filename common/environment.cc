#include "common/environment.h"

#include <unistd.h>

#include <cstdlib>

#include "absl/strings/str_split.h"

namespace gpucmp {
namespace {

Environment Inherit(Environment environment, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    // Set but empty matters: for CUDA_VISIBLE_DEVICES it means no GPU.
    if (const char* value = std::getenv(name)) environment[name] = value;
  }
  return environment;
}

}  // namespace

std::string Getenv(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<std::string> PathsIn(const char* name) {
  return absl::StrSplit(Getenv(name), ':', absl::SkipEmpty());
}

Environment WholeEnvironment() {
  Environment environment;
  for (char* const* entry = environ; *entry != nullptr; ++entry)
    environment.insert(
        std::pair<std::string, std::string>(absl::StrSplit(*entry, absl::MaxSplits('=', 1))));
  return environment;
}

Environment WorkerEnvironment() {
  return Inherit({{"PATH", "/usr/local/bin:/usr/bin:/bin"}},
                 {// Which devices are visible.
                  "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "ROCR_VISIBLE_DEVICES",
                  "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK",
                  // Where drivers and toolkits are.
                  "LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH", "GPUCMP_TOOLKITS", "OCL_ICD_VENDORS",
                  "OCL_ICD_FILENAMES", "GPUCMP_SANDBOX_READ",
                  // How the driver is set up.
                  "CUDA_MPS_PIPE_DIRECTORY", "CUDA_CACHE_DISABLE"});
}

Environment DaemonEnvironment() {
  return Inherit(WorkerEnvironment(),
                 {"HOME", "XDG_CACHE_HOME", "GPUCMP_LOCK_DIR", "GPUCMP_SANDBOX"});
}

std::filesystem::path XdgFolder(const char* name, const char* in_home) {
  if (std::filesystem::path folder = Getenv(name); folder.is_absolute()) return folder;
  const std::filesystem::path home = Getenv("HOME");
  return home.is_absolute() ? home / in_home : "";
}

}  // namespace gpucmp
