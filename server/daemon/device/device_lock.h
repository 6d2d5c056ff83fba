#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gpucmp {

// One opening of the file through which all daemons on a host, whoever's they are, take turns on a
// device. What it holds is let go on destruction, or when the process dies.
class DeviceLock {
 public:
  static absl::StatusOr<DeviceLock> Open(const std::string& uuid);

  // Whether it got the device within `limit_s`. A daemon that lets go and asks again comes after
  // one that was waiting.
  bool Acquire(double limit_s);

  // Tells private daemons to keep off.
  void HoldDrain();
  bool DrainedElsewhere() const;

  // NVML's utilisation covers up to a second, so after a job it shows that job. These carry the
  // word that a daemon has only just had the device, and saw no other load.
  void MarkQuiet(bool quiet);
  bool JustQuiet() const;

 private:
  explicit DeviceLock(Descriptor file) : file_(std::move(file)) {}

  Descriptor file_;
};

}  // namespace gpucmp
