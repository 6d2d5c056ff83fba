#include "server/sandbox/calls.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/sockios.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

// What drivers, compilers and linkers use on their own process and on what they have opened.
constexpr const char* kHarmless =
    // Memory.
    "brk mmap munmap mremap mprotect madvise mincore msync mlock mlock2 munlock mlockall "
    "munlockall "
    "membarrier memfd_create mbind get_mempolicy set_mempolicy pkey_alloc pkey_free pkey_mprotect "
    "map_shadow_stack "
    // Threads and children.
    "fork vfork execve exit exit_group wait4 waitid futex futex_waitv rseq set_tid_address "
    "set_robust_list arch_prctl prctl sched_yield "
    // Signals and time.
    "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait "
    "sigaltstack restart_syscall pause alarm getitimer setitimer nanosleep clock_nanosleep "
    "clock_gettime clock_getres gettimeofday time times "
    // Facts.
    "getpid getppid gettid getpgrp getpgid getsid getuid geteuid getgid getegid getresuid "
    "getresgid "
    "getgroups capget getcpu getrandom getrlimit setrlimit getrusage getpriority uname sysinfo "
    "sched_getaffinity sched_getparam sched_getscheduler sched_getattr sched_get_priority_max "
    "sched_get_priority_min "
    // Descriptors.
    "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close "
    "close_range dup dup2 dup3 pipe pipe2 fstat fstatfs fsync fdatasync ftruncate fallocate "
    "fadvise64 flock getdents getdents64 sendfile copy_file_range poll ppoll select pselect6 "
    "epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2 "
    "timerfd_create timerfd_settime timerfd_gettime "
    // Paths, which Landlock guards.
    "stat lstat newfstatat statx statfs access faccessat faccessat2 readlink readlinkat getcwd "
    "chdir "
    "fchdir umask creat mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat "
    "symlink symlinkat mknod mknodat "
    // CUDA listens on a socket of its own, and the channel to the daemon is one too.
    "bind listen shutdown getsockname getpeername getsockopt setsockopt sendto recvfrom sendmsg "
    "recvmsg";

// Allowed, unless ForbidArguments() objects.
constexpr const char* kGuarded =
    "open openat utimensat fcntl ioctl clone socket socketpair kill tgkill prlimit64 "
    "sched_setaffinity sched_setscheduler sched_setparam";

// Drivers try these, and go on when they are refused.
constexpr const char* kRefused =
    "connect accept accept4 chmod fchmod fchmodat chown fchown lchown fchownat setpriority";

class Filter {
 public:
  explicit Filter(uint32_t otherwise) : context_(seccomp_init(otherwise), seccomp_release) {}

  // A name that this architecture lacks is passed over.
  void Add(uint32_t action, const char* names, const std::vector<scmp_arg_cmp>& conditions = {}) {
    for (const absl::string_view name : absl::StrSplit(names, ' ')) {
      const int call = seccomp_syscall_resolve_name(std::string(name).c_str());
      if (call < 0) continue;
      Keep(seccomp_rule_add_array(context_.get(), action, call, conditions.size(),
                                  conditions.data()));
    }
  }

  absl::Status Load() {
    if (error_ == 0) Keep(seccomp_load(context_.get()));
    return absl::ErrnoToStatus(-error_, "cannot apply seccomp's rules");
  }

 private:
  void Keep(int result) { error_ = error_ == 0 ? result : error_; }

  std::unique_ptr<void, decltype(&seccomp_release)> context_;
  int error_ = 0;
};

scmp_arg_cmp IsNot(unsigned argument, uint64_t value) { return {argument, SCMP_CMP_NE, value, 0}; }

scmp_arg_cmp Masked(unsigned argument, uint64_t mask, uint64_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

// The kernel ignores the upper half of an int, so the filter must too.
scmp_arg_cmp Is(unsigned argument, uint32_t value) { return Masked(argument, UINT32_MAX, value); }

absl::Status ForbidArguments() {
  Filter filter(SCMP_ACT_ALLOW);
  const auto forbid = [&](const char* names, scmp_arg_cmp condition) {
    filter.Add(SCMP_ACT_ERRNO(EPERM), names, {condition});
  };
  forbid("kill tgkill", IsNot(0, getpid()));
  forbid("prlimit64", IsNot(0, 0));
  // A filter cannot tell this process's threads from others. These only seem to work on either,
  // because pthread_create() fails where it cannot apply such attributes.
  filter.Add(SCMP_ACT_ERRNO(0), "sched_setaffinity sched_setscheduler sched_setparam",
             {IsNot(0, 0)});
  // A descriptor's owner gets signals, and a lease would make the daemon's own open() wait.
  for (const int command : {F_SETOWN, F_SETOWN_EX, F_SETSIG, F_SETLEASE, F_NOTIFY})
    forbid("fcntl", Is(1, command));
  for (const uint64_t request :
       std::initializer_list<uint64_t>{FIOSETOWN, SIOCSPGRP, FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR})
    forbid("ioctl", Is(1, request));
  for (const int flag : {CLONE_NEWUSER, CLONE_PARENT}) forbid("clone", Masked(0, flag, flag));
  forbid("socket socketpair", IsNot(0, AF_UNIX));
  // Datagrams reach any socket without connect().
  for (const int type : {SOCK_DGRAM, SOCK_RAW}) forbid("socket socketpair", Masked(1, 0xf, type));
  // O_TRUNC empties a file even where it is not opened for writing.
  for (const int mode : {O_RDONLY, O_ACCMODE}) {
    forbid("open", Masked(1, O_TRUNC | O_ACCMODE, O_TRUNC | mode));
    forbid("openat", Masked(2, O_TRUNC | O_ACCMODE, O_TRUNC | mode));
  }
  forbid("utimensat", IsNot(1, 0));
  return filter.Load();
}

}  // namespace

absl::Status RestrictCalls() {
  RETURN_IF_ERROR(ForbidArguments());
  // All else seems not to exist, so the C library falls back on older calls, as from clone3(),
  // whose arguments a filter cannot see.
  Filter filter(SCMP_ACT_ERRNO(ENOSYS));
  filter.Add(SCMP_ACT_ALLOW, kHarmless);
  filter.Add(SCMP_ACT_ALLOW, kGuarded);
  filter.Add(SCMP_ACT_ERRNO(EPERM), kRefused);
  return filter.Load();
}

}  // namespace gpucmp
