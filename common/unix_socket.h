#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gpucmp {

// The PATH of "unix:PATH".
absl::StatusOr<std::string> ParseUnixAddress(absl::string_view address);

absl::StatusOr<Descriptor> ConnectUnix(const std::string& path);

// A listening socket that only its owner can connect to. `path` must not exist.
absl::StatusOr<Descriptor> ListenUnix(const std::string& path);

// The file that the daemon serving `socket_path` keeps locked until it exits.
std::string DaemonLockPath(const std::string& socket_path);

}  // namespace gpucmp
