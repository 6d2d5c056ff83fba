#include "server/sandbox/readable.h"

#include "absl/strings/ascii.h"
#include "common/environment.h"
#include "common/files.h"

namespace gpucmp {
namespace {

namespace fs = std::filesystem;

// The drivers that OpenCL's loader will open.
std::vector<fs::path> OpenClLibraries() {
  const std::vector<std::string> named = PathsIn("OCL_ICD_FILENAMES");
  std::vector<fs::path> libraries(named.begin(), named.end());
  std::vector<fs::path> files = {Getenv("OCL_ICD_VENDORS")};
  std::error_code ignored;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(files[0].empty() ? "/etc/OpenCL/vendors" : files[0], ignored)) {
    files.push_back(entry.path());
  }
  for (const fs::path& file : files) {
    if (file.extension() != ".icd") continue;
    libraries.emplace_back(
        std::string(absl::StripAsciiWhitespace(ReadFile(file, 4096).value_or(""))));
  }
  return libraries;
}

}  // namespace

std::vector<fs::path> ReadablePaths() {
  std::vector<fs::path> paths = {
      // The system's software.
      "/usr", "/bin", "/lib", "/lib32", "/lib64", "/etc/ld.so.cache", "/etc/OpenCL",
      WorkerProgram().parent_path().parent_path() / "lib/gpucmp",
      // Where makers install outside of it.
      "/opt/cuda", "/opt/nvidia", "/opt/rocm", "/opt/amdgpu", "/opt/amdgpu-pro", "/opt/intel",
      // What drivers learn the hardware from.
      "/sys", "/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/devices", "/proc/modules",
      "/proc/driver/nvidia", "/proc/sys/vm/mmap_min_addr", "/dev/urandom", "/dev/random"};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "GPUCMP_TOOLKITS", "LD_LIBRARY_PATH",
                               "OCL_ICD_VENDORS", "GPUCMP_SANDBOX_READ"}) {
    for (const std::string& path : PathsIn(variable)) paths.emplace_back(path);
  }
  for (const fs::path& library : OpenClLibraries()) paths.push_back(library.parent_path());
  std::erase_if(paths, [](const fs::path& path) { return !path.is_absolute(); });
  return paths;
}

std::optional<fs::path> ReadableThrough(const fs::path& path) {
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  for (const fs::path& readable : ReadablePaths()) {
    if (IsWithin(real, fs::canonical(readable, ignored))) return readable;
  }
  return std::nullopt;
}

}  // namespace gpucmp
