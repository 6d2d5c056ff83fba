#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/tls/credentials.h"
#include "common/tls/x509.h"

namespace gpucmp {

// A lab's certificate authority, kept in a folder: ca.key; ca.pem with its certificate and its
// revocation list; and in issued/, a copy of every user's certificate.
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

  // Revokes all that the user has ever been issued.
  absl::Status Revoke(const std::string& user);

  // The file in `folder` that holds all of a user's certificates.
  static std::filesystem::path RecordOf(const std::filesystem::path& folder,
                                        const std::string& user) {
    return folder / "issued" / (user + ".pem");
  }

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
