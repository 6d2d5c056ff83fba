#pragma once

#include <filesystem>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gpucmp {

// InvalidArgument if GPUCMP_LOCK_DIR is set and names no folder.
absl::Status CheckLockFolder();

// One opening of the file through which all daemons on a host, whoever's they are, take turns on a
// device. What it holds is let go on destruction, or when the process dies.
class DeviceLock {
 public:
  static absl::StatusOr<DeviceLock> Open(const std::string& uuid);

  // Whether it got the device before `keep_waiting` said no. A daemon that lets go and asks again
  // comes after one that was waiting.
  bool Acquire(absl::FunctionRef<bool()> keep_waiting);

  // Signs that any number of daemons can hold up.
  enum Sign {
    kDrain = 2,    // Private daemons are to keep off.
    kPresent = 3,  // A private daemon has workers on the device.
  };
  void Hold(Sign sign);
  bool HeldElsewhere(Sign sign) const;

  // NVML's utilisation covers up to a second, so after a job it shows that job. These carry the
  // word of the daemon that has only just had the device.
  enum class Quiet : int64_t {
    kUnknown,
    kAssumed,  // Its job measured nothing, but came right after one that saw no other load.
    kSeen,
  };
  void Mark(Quiet quiet);
  Quiet RecentMark() const;

 private:
  explicit DeviceLock(Descriptor file) : file_(std::move(file)) {}

  Descriptor file_;
};

}  // namespace gpucmp
