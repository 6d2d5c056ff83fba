#include "common/tls/credentials.h"

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/tls/x509.h"

namespace gpucmp {

absl::StatusOr<Credentials> LoadCredentials(const TlsFiles& files, Side side) {
  Credentials credentials{.files = files, .certificate = {}, .key = {}, .authority = {}};
  ASSIGN_OR_RETURN(credentials.certificate, ReadPem(files.certificate));
  ASSIGN_OR_RETURN(credentials.key, ReadPem(files.key));
  ASSIGN_OR_RETURN(credentials.authority, ReadPem(files.authority));
  const auto refuse = [](const auto&... words) {
    return absl::InvalidArgumentError(absl::StrCat(words...));
  };

  const std::vector<Certificate> chain = ParseCertificates(credentials.certificate);
  if (chain.empty()) return refuse(files.certificate, " holds no certificate in PEM form");
  X509& own = *chain[0];
  const std::string what = absl::StrCat("the certificate ", files.certificate, " (",
                                        Quote(CommonName(X509_get_subject_name(&own))), ") ");
  if (const std::string why = WhyOutOfDate(own); !why.empty())
    return refuse(what, why, "; gpucmp certs issues a new one");
  const bool host = side == Side::kHost;
  if (X509_check_purpose(&own, host ? X509_PURPOSE_SSL_SERVER : X509_PURPOSE_SSL_CLIENT, 0) != 1)
    return refuse(what, "is not one for a ", host ? "host" : "user");

  const PrivateKey key = ParseKey(credentials.key);
  if (key == nullptr) return refuse(files.key, " holds no unencrypted private key in PEM form");
  if (X509_check_private_key(&own, key.get()) != 1)
    return refuse(what, "does not belong to the key ", files.key);

  const std::vector<Certificate> authorities = ParseCertificates(credentials.authority);
  if (authorities.empty()) return refuse(files.authority, " holds no certificate in PEM form");
  for (const Certificate& authority : authorities) {
    if (WhyOutOfDate(*authority).empty()) return credentials;
  }
  return refuse("the CA's certificate ", files.authority, " ", WhyOutOfDate(*authorities[0]));
}

}  // namespace gpucmp
