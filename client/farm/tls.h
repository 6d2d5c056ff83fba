// The user's side of mutual TLS.
#pragma once

#include "common/socket.h"
#include "common/tls/credentials.h"

namespace gpucmp {

inline constexpr int kConnectS = 5;

// Without a name the certificate is cert.pem in the user's configuration folder, and the key and
// the CA are key.pem and ca.pem beside the certificate.
absl::StatusOr<Credentials> LoadUserCredentials(TlsFiles files);

// Connects with OpenSSL alone, to find why gRPC could not: it never says. The error names the
// certificate at fault. OK if nothing is found.
absl::Status TryHandshake(const Address& address, const Credentials& credentials);

}  // namespace gpucmp
