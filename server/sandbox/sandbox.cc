#include "server/sandbox/sandbox.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include <array>

#include "common/environment.h"
#include "common/files.h"
#include "common/status_macros.h"
#include "server/sandbox/calls.h"
#include "server/sandbox/files.h"

namespace gpucmp {
namespace {

void Lower(decltype(RLIMIT_FSIZE) resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit = {std::min(limit.rlim_cur, most), std::min(limit.rlim_max, most)};
  setrlimit(resource, &limit);
}

// NVIDIA's driver lets CAP_SYS_ADMIN change a GPU's settings. Root keeps only the right to pass
// through others' folders, where its cache or toolkit may be; Landlock limits that as well.
absl::Status DropCapabilities(Privilege privilege) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  syscall(SYS_capget, &header, sets.data());
  const uint32_t kept = sets[0].effective & (1U << CAP_DAC_READ_SEARCH);
  const uint32_t counters =
      privilege == Privilege::kCounters ? sets[1].effective & CAP_TO_MASK(CAP_PERFMON) : 0;
  sets = {{{kept, kept, 0}, {counters, counters, 0}}};
  return syscall(SYS_capset, &header, sets.data()) == 0 ? absl::OkStatus()
                                                        : SystemError("cannot drop capabilities");
}

}  // namespace

std::string WhyNoSandbox() {
  if (Getenv("GPUCMP_SANDBOX") == "off") return "GPUCMP_SANDBOX is off";
  if (!HasLandlock()) {
    return "the kernel has no usable Landlock, which takes Linux 5.19 or later with \"landlock\" "
           "in its lsm= list";
  }
  return prctl(PR_GET_SECCOMP) < 0 ? "the kernel has no seccomp" : "";
}

absl::Status Confine(const std::filesystem::path& own_folder, Privilege privilege) {
  Lower(RLIMIT_FSIZE, rlim_t{1} << 30);
  // The limit counts all threads of the user, so it starts from those that the host has.
  struct sysinfo host{};
  sysinfo(&host);
  Lower(RLIMIT_NPROC, host.procs + 4096);
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return SystemError("cannot give up privileges");
  RETURN_IF_ERROR(RestrictFiles(own_folder));
  RETURN_IF_ERROR(DropCapabilities(privilege));
  return RestrictCalls();
}

}  // namespace gpucmp
