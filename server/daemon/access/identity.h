#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/daemon/device/caller.h"

namespace gpucmp {

// Tells who a caller is. Local users and certificates never share a name. Thread-safe.
class Identities {
 public:
  // `admins` are local users' names or uids, and certificates' names after "cert:". Every call
  // reads `authority_file` anew, for its revocation lists.
  static absl::StatusOr<Identities> Create(const std::vector<std::string>& admins,
                                           std::string authority_file);

  // The peer of a Unix socket.
  absl::StatusOr<User> OfSocket(int fd) const;

  // The holder of a certificate that TLS has verified. PermissionDenied if it has been revoked, or
  // has expired while its connection was open; FailedPrecondition if that cannot be told.
  absl::StatusOr<User> OfCertificate(const std::string& pem) const;

 private:
  Identities() = default;

  std::vector<std::string> admin_keys_;
  std::string authority_file_;
  std::string authorities_;  // Its certificates at the start.
};

// A group's id, from its name or number.
absl::StatusOr<gid_t> FindGroup(const std::string& name);

}  // namespace gpucmp
