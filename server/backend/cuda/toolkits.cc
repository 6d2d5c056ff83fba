#include "server/backend/cuda/toolkits.h"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/text.h"

namespace gpucmp {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestMajor = 12;

// Patterns for the folders that may hold NVRTC.
std::vector<std::string> LibraryFolders() {
  std::vector<std::string> folders;
  const auto add_roots = [&](const std::vector<std::string>& roots) {
    for (const std::string& root : roots)
      folders.insert(folders.end(), {root + "/lib64", root + "/lib"});
  };
  add_roots(PathsIn("CUDA_HOME"));
  add_roots(PathsIn("CUDA_PATH"));
  for (const std::string& folder : PathsIn("LD_LIBRARY_PATH")) folders.push_back(folder);
  add_roots({"/usr/local/cuda", "/opt/cuda"});
  folders.insert(folders.end(), {"/usr/lib/*-linux-gnu", "/usr/lib64"});
  add_roots(PathsIn("GPUCMP_TOOLKITS"));
  add_roots({"/usr/local/cuda-*", "/opt/nvidia/hpc_sdk/*/*/cuda/*"});
  return folders;
}

}  // namespace

// Libraries lie in lib, in lib/x86_64-linux-gnu or in targets/x86_64-linux/lib.
fs::path RootOf(const v1::Toolkit& toolkit) {
  const fs::path up = fs::path(toolkit.nvrtc()).parent_path().parent_path();
  return up.filename() == "lib"                     ? up.parent_path()
         : up.parent_path().filename() == "targets" ? up.parent_path().parent_path()
                                                    : up;
}

std::string ProgramOf(const v1::Toolkit& toolkit, const char* name) {
  const fs::path program = RootOf(toolkit) / "bin" / name;
  return access(program.c_str(), X_OK) == 0 ? ValidUtf8(program.string()) : "";
}

std::vector<v1::Toolkit> FindToolkits(int newest_major) {
  std::vector<v1::Toolkit> toolkits;
  for (const std::string& folder : LibraryFolders()) {
    // Only this library has the minor version in its name.
    for (const fs::path& builtins : Glob(folder + "/libnvrtc-builtins.so.*")) {
      int major = 0;
      int minor = 0;
      if (!RE2::PartialMatch(builtins.string(), R"(\.so\.(\d+)\.(\d+)$)", &major, &minor)) continue;
      const std::string version = absl::StrCat(major, ".", minor);
      std::error_code error;
      const fs::path library =
          fs::canonical(builtins.parent_path() / absl::StrCat("libnvrtc.so.", major), error);
      if (error || major < kOldestMajor || major > newest_major ||
          std::ranges::contains(toolkits, version, &v1::Toolkit::version))
        continue;
      v1::Toolkit& toolkit = toolkits.emplace_back();
      toolkit.set_version(version);
      toolkit.set_nvrtc(ValidUtf8(library.string()));
      toolkit.set_nvcc(ProgramOf(toolkit, "nvcc"));
    }
  }
  return toolkits;
}

}  // namespace gpucmp
