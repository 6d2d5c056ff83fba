#include "server/sandbox/files.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/files.h"
#include "common/status_macros.h"
#include "server/sandbox/readable.h"

namespace gpucmp {
namespace {

namespace fs = std::filesystem;

// Version 1 forbids moving a file to another folder, which is how PoCL fills its cache.
constexpr int kOldestVersion = 2;
// All rights of that version. seccomp guards truncation, which only later ones know.
constexpr uint64_t kHandled = (LANDLOCK_ACCESS_FS_REFER << 1) - 1;

constexpr uint64_t kOfFiles =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE;
constexpr uint64_t kRead = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr uint64_t kUse = kRead | LANDLOCK_ACCESS_FS_WRITE_FILE;
// No links, pipes or sockets, which could mislead or block the daemon when it tidies the folder.
constexpr uint64_t kOwn = kUse | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_DIR |
                          LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                          LANDLOCK_ACCESS_FS_REFER;

absl::Status Grant(const Descriptor& rules, const fs::path& path, uint64_t rights) {
  Descriptor target(open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat info{};
  if (!target.valid() || fstat(target.get(), &info) != 0) return absl::OkStatus();
  const landlock_path_beneath_attr rule{S_ISDIR(info.st_mode) ? rights : rights & kOfFiles,
                                        target.get()};
  if (syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0) {
    return SystemError("Landlock refuses " + path.string());
  }
  // A rule holds for an inode, and procfs makes new ones for whatever is not kept open.
  if (IsWithin(path, "/proc")) target.Release();
  return absl::OkStatus();
}

// Not all of /dev, which holds other programs' shared memory.
std::vector<fs::path> DeviceNodes() {
  std::vector<fs::path> nodes = {"/dev/null", "/dev/zero", "/dev/kfd", "/dev/dxg"};
  for (const auto& [folder, start] : {std::pair{"/dev", "nvidia"}, {"/dev/dri", "renderD"}}) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      if (entry.path().filename().string().starts_with(start)) nodes.push_back(entry.path());
    }
  }
  return nodes;
}

}  // namespace

bool HasLandlock() {
  return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION) >=
         kOldestVersion;
}

absl::Status RestrictFiles(const fs::path& own_folder) {
  landlock_ruleset_attr handled{};
  handled.handled_access_fs = kHandled;
  const Descriptor rules(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  if (!rules.valid()) return SystemError("cannot start Landlock");
  for (const fs::path& path : ReadablePaths())
    RETURN_IF_ERROR(Grant(rules, path, kRead | LANDLOCK_ACCESS_FS_EXECUTE));
  for (const fs::path& node : DeviceNodes()) RETURN_IF_ERROR(Grant(rules, node, kUse));
  // CUDA names its threads by writing there, and does not start if it cannot.
  RETURN_IF_ERROR(Grant(rules, "/proc/self", kUse));
  RETURN_IF_ERROR(Grant(rules, own_folder, kOwn));
  return syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0
             ? absl::OkStatus()
             : SystemError("cannot apply Landlock's rules");
}

}  // namespace gpucmp
