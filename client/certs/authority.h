#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/tls/credentials.h"
#include "common/tls/x509.h"

namespace gpucmp {

// A lab's certificate authority, kept in a folder: ca.key, and ca.pem with its certificate and its
// revocation list.
class Authority {
 public:
  // Makes one if the folder has neither file.
  static absl::StatusOr<Authority> Open(const std::filesystem::path& folder);

  bool is_new() const { return is_new_; }
  std::filesystem::path pem_path() const { return folder_ / "ca.pem"; }

  // Writes cert.pem, key.pem and ca.pem to `to`. A host's `names` are all the DNS names and IP
  // addresses by which it is reached; the first is the certificate's own.
  absl::Status Issue(Side side, const std::vector<std::string>& names, int days,
                     const std::filesystem::path& to) const;

  absl::Status Revoke(const Certificate& certificate);

 private:
  Authority() = default;
  absl::Status Create();
  absl::Status Save();

  std::filesystem::path folder_;
  bool is_new_ = false;
  Certificate certificate_;
  PrivateKey key_;
  RevocationList revoked_;
};

}  // namespace gpucmp
