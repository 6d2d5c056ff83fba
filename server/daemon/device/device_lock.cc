#include "server/daemon/device/device_lock.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/hash.h"
#include "common/stopwatch.h"

namespace gpucmp {
namespace {

// Bytes of the file, each of which is a lock. Whoever waits for the device holds the gate.
constexpr off_t kGate = 0;
constexpr off_t kDevice = 1;
constexpr off_t kDrain = 2;

constexpr absl::Duration kQuietLasts = absl::Seconds(2);

// It goes by the folder's mode, not by the caller's rights, so that all users agree.
std::filesystem::path LockFolder() {
  if (const std::string named = Getenv("GPUCMP_LOCK_DIR"); !named.empty()) return named;
  struct stat info {};
  return stat("/run/lock", &info) == 0 && (info.st_mode & S_IWOTH) != 0 ? "/run/lock" : "/dev/shm";
}

struct flock Byte(off_t byte, int16_t type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1, .l_pid = 0};
}

bool Set(const Descriptor& file, off_t byte, int16_t type) {
  const struct flock lock = Byte(byte, type);
  return fcntl(file.get(), F_OFD_SETLK, &lock) == 0;
}

}  // namespace

absl::StatusOr<DeviceLock> DeviceLock::Open(const std::string& uuid) {
  const std::filesystem::path path =
      LockFolder() / absl::StrCat("gpucmp-", HashName(uuid), ".lock");
  constexpr int kFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  absl::Status error;
  // Another daemon may be between creating the file and opening it to all.
  for (int attempt = 0; attempt < 10; ++attempt) {
    // In a sticky folder Linux refuses O_CREAT on another user's file.
    Descriptor file(open(path.c_str(), kFlags));
    if (!file.valid() && errno == ENOENT) {
      file = Descriptor(open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0666));
      if (file.valid()) fchmod(file.get(), 0666);
    }
    struct stat info {};
    const bool opened = file.valid() && fstat(file.get(), &info) == 0;
    if (opened && S_ISREG(info.st_mode) && info.st_nlink == 1) return DeviceLock(std::move(file));
    if (opened) errno = EINVAL;
    error = SystemError(absl::StrCat("cannot use its lock ", path.string()));
    absl::SleepFor(absl::Milliseconds(1));
  }
  return absl::UnavailableError(absl::StrCat(
      error.message(), "; remove it, or set GPUCMP_LOCK_DIR to a folder that all users can write"));
}

bool DeviceLock::Acquire(double limit_s) {
  const Stopwatch stopwatch;
  for (const off_t byte : {kGate, kDevice}) {
    while (!Set(file_, byte, F_WRLCK)) {
      if (stopwatch.Seconds() > limit_s) return false;
      absl::SleepFor(absl::Milliseconds(2));
    }
  }
  return Set(file_, kGate, F_UNLCK);
}

void DeviceLock::HoldDrain() { Set(file_, kDrain, F_RDLCK); }

bool DeviceLock::DrainedElsewhere() const {
  struct flock lock = Byte(kDrain, F_WRLCK);
  return fcntl(file_.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void DeviceLock::MarkQuiet(bool quiet) {
  const int64_t time = quiet ? absl::GetCurrentTimeNanos() : 0;
  // Without the mark the next job only waits a second longer.
  std::ignore = pwrite(file_.get(), &time, sizeof time, 0);
}

bool DeviceLock::JustQuiet() const {
  int64_t time = 0;
  return pread(file_.get(), &time, sizeof time, 0) == sizeof time &&
         absl::AbsDuration(absl::Now() - absl::FromUnixNanos(time)) < kQuietLasts;
}

}  // namespace gpucmp
