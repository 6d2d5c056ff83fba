#include "server/daemon/device/device_lock.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/hash.h"

namespace gpucmp {
namespace {

// Bytes of the file, each of which is a lock, as each Sign is. Whoever waits for the device holds
// the gate.
constexpr off_t kGate = 0;
constexpr off_t kDevice = 1;

constexpr absl::Duration kQuietLasts = absl::Seconds(2);

// It goes by the folder's mode, not by the caller's rights, so that all users agree.
std::filesystem::path LockFolder() {
  if (std::string named = Getenv("GPUCMP_LOCK_DIR"); !named.empty()) return named;
  struct stat info{};
  return stat("/run/lock", &info) == 0 && (info.st_mode & S_IWOTH) != 0 ? "/run/lock" : "/dev/shm";
}

// The file's contents.
struct Stamp {
  int64_t unix_ns = 0;
  DeviceLock::Quiet quiet = DeviceLock::Quiet::kUnknown;
};

struct flock Byte(off_t byte, int16_t type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1, .l_pid = 0};
}

bool Set(const Descriptor& file, off_t byte, int16_t type) {
  const struct flock lock = Byte(byte, type);
  return fcntl(file.get(), F_OFD_SETLK, &lock) == 0;
}

}  // namespace

absl::Status CheckLockFolder() {
  const std::filesystem::path named = Getenv("GPUCMP_LOCK_DIR");
  std::error_code ignored;
  if (named.empty() || (named.is_absolute() && is_directory(named, ignored)))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      "GPUCMP_LOCK_DIR must be the absolute path of a folder that exists, not " + named.string());
}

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
    struct stat info{};
    const bool opened = file.valid() && fstat(file.get(), &info) == 0;
    if (opened && S_ISREG(info.st_mode) && info.st_nlink == 1) return DeviceLock(std::move(file));
    if (opened) errno = EINVAL;
    error = SystemError(absl::StrCat("cannot use its lock ", path.string()));
    absl::SleepFor(absl::Milliseconds(1));
  }
  return absl::UnavailableError(absl::StrCat(
      error.message(), "; remove it, or set GPUCMP_LOCK_DIR to a folder that all users can write"));
}

bool DeviceLock::Acquire(absl::FunctionRef<bool()> keep_waiting) {
  for (const off_t byte : {kGate, kDevice}) {
    while (!Set(file_, byte, F_WRLCK)) {
      if (!keep_waiting()) return false;
      absl::SleepFor(absl::Milliseconds(2));
    }
  }
  return Set(file_, kGate, F_UNLCK);
}

void DeviceLock::Hold(Sign sign) { Set(file_, sign, F_RDLCK); }

bool DeviceLock::HeldElsewhere(Sign sign) const {
  struct flock lock = Byte(sign, F_WRLCK);
  return fcntl(file_.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void DeviceLock::Mark(Quiet quiet) {
  const Stamp stamp{absl::GetCurrentTimeNanos(), quiet};
  // Without the mark the next job only waits a second longer.
  std::ignore = pwrite(file_.get(), &stamp, sizeof stamp, 0);
}

DeviceLock::Quiet DeviceLock::RecentMark() const {
  Stamp stamp;
  const bool recent =
      pread(file_.get(), &stamp, sizeof stamp, 0) == sizeof stamp &&
      absl::AbsDuration(absl::Now() - absl::FromUnixNanos(stamp.unix_ns)) < kQuietLasts;
  return recent ? stamp.quiet : Quiet::kUnknown;
}

}  // namespace gpucmp
