#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace gpucmp {

// The files of one side of mutual TLS.
struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string authority;  // Of the other side's certificates.
};

// What those hold, as PEM.
struct Credentials {
  TlsFiles files;
  std::string certificate;
  std::string key;
  std::string authority;
};

enum class Side { kHost, kUser };

// Reads the files and finds what can be found without a peer, since a failed handshake names no
// cause. InvalidArgument says which file is wrong and why.
absl::StatusOr<Credentials> LoadCredentials(const TlsFiles& files, Side side);

}  // namespace gpucmp
