// Certificates, keys and revocation lists, through OpenSSL.
#pragma once

#include <openssl/x509v3.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace gpucmp {

template <auto kFree>
struct Free {
  void operator()(auto* object) const { kFree(object); }
};

using Certificate = std::unique_ptr<X509, Free<X509_free>>;
using PrivateKey = std::unique_ptr<EVP_PKEY, Free<EVP_PKEY_free>>;
using RevocationList = std::unique_ptr<X509_CRL, Free<X509_CRL_free>>;

// The text of a PEM file. InvalidArgument if it cannot be read.
absl::StatusOr<std::string> ReadPem(const std::filesystem::path& path);

// Each passes over blocks of other kinds. An encrypted key reads as none.
std::vector<Certificate> ParseCertificates(const std::string& pem);
PrivateKey ParseKey(const std::string& pem);
// An error if one is damaged, since whom it revokes cannot then be told.
absl::StatusOr<std::vector<RevocationList>> ParseRevocationLists(const std::string& pem);

std::string ToPem(const Certificate& certificate);
std::string ToPem(const PrivateKey& key);
std::string ToPem(const RevocationList& list);

// Empty if it has none.
std::string CommonName(const X509_NAME* name);

// Such as "expired on 2026-01-31"; empty while it is valid.
std::string WhyOutOfDate(const X509& certificate);

}  // namespace gpucmp
