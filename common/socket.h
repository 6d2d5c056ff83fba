#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gpucmp {

// Where a daemon listens: a Unix socket's path, or else a host and port.
struct Address {
  std::string text;  // As it was written.
  std::string path;
  std::string host;  // Without the brackets of an IPv6 address.
  std::string port;

  bool is_unix() const { return !path.empty(); }
};

// "unix:PATH" or "HOST:PORT".
absl::StatusOr<Address> ParseAddress(const std::string& text);

absl::StatusOr<Descriptor> ConnectUnix(const std::string& path);

// A listening socket that only its owner and `group` can connect to. `path` must not exist.
absl::StatusOr<Descriptor> ListenUnix(const std::string& path, std::optional<gid_t> group);

// Connecting, and each read or write after it, gives up after `limit_s`.
absl::StatusOr<Descriptor> ConnectTcp(const Address& address, int limit_s);

absl::StatusOr<Descriptor> ListenTcp(const Address& address);

// The file that the daemon serving `socket_path` keeps locked until it exits.
std::string DaemonLockPath(const std::string& socket_path);

}  // namespace gpucmp
