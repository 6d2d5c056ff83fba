#include "client/certs/authority.h"

#include <openssl/err.h>
#include <openssl/rand.h>

#include <algorithm>
#include <ctime>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/files.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

using Extensions = std::vector<std::pair<int, std::string>>;
using Time = std::unique_ptr<ASN1_TIME, Free<ASN1_TIME_free>>;

constexpr int kAuthorityDays = 20 * 365;

absl::Status Failed() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  return absl::InternalError(absl::StrCat("OpenSSL failed: ", reason == nullptr ? "" : reason));
}

PrivateKey NewKey() { return PrivateKey(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")); }

uint64_t Random() {
  uint64_t number = 0;
  RAND_bytes(reinterpret_cast<unsigned char*>(&number), sizeof number);
  return number;
}

// With a null `issuer` it signs itself.
absl::StatusOr<Certificate> Sign(const std::string& name, const PrivateKey& key, int days,
                                 Extensions extensions, X509* issuer, const PrivateKey& signer) {
  Certificate certificate(X509_new());
  X509* const own = certificate.get();
  if (issuer == nullptr) issuer = own;
  // It starts a day early, for hosts whose clocks are behind.
  bool made = X509_set_version(own, X509_VERSION_3) == 1 &&
              ASN1_INTEGER_set_uint64(X509_get_serialNumber(own), Random()) == 1 &&
              X509_time_adj_ex(X509_getm_notBefore(own), -1, 0, nullptr) != nullptr &&
              X509_time_adj_ex(X509_getm_notAfter(own), days, 0, nullptr) != nullptr &&
              X509_NAME_add_entry_by_NID(X509_get_subject_name(own), NID_commonName, MBSTRING_UTF8,
                                         reinterpret_cast<const unsigned char*>(name.c_str()), -1,
                                         -1, 0) == 1 &&
              X509_set_issuer_name(own, X509_get_subject_name(issuer)) == 1 &&
              X509_set_pubkey(own, key.get()) == 1;
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, own, nullptr, nullptr, 0);
  extensions.emplace_back(NID_subject_key_identifier, "hash");
  extensions.emplace_back(NID_authority_key_identifier, "keyid:always");
  for (const auto& [id, value] : extensions) {
    const std::unique_ptr<X509_EXTENSION, Free<X509_EXTENSION_free>> extension(
        X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()));
    made = made && extension != nullptr && X509_add_ext(own, extension.get(), -1) == 1;
  }
  if (!made || X509_sign(own, signer.get(), EVP_sha256()) <= 0) return Failed();
  return certificate;
}

void AppendHostName(std::string* out, const std::string& name) {
  const std::unique_ptr<ASN1_OCTET_STRING, Free<ASN1_OCTET_STRING_free>> address(
      a2i_IPADDRESS(name.c_str()));
  absl::StrAppend(out, address == nullptr ? "DNS:" : "IP:", name);
}

}  // namespace

absl::StatusOr<Authority> Authority::Open(const std::filesystem::path& folder) {
  Authority authority;
  authority.folder_ = folder;
  authority.revoked_.reset(X509_CRL_new());
  if (std::error_code ignored;
      !exists(authority.pem_path(), ignored) && !exists(folder / "ca.key", ignored)) {
    RETURN_IF_ERROR(authority.Create());
    return authority;
  }
  ASSIGN_OR_RETURN(const std::string pem, ReadPem(authority.pem_path()));
  ASSIGN_OR_RETURN(const std::string key, ReadPem(folder / "ca.key"));
  std::vector<Certificate> certificates = ParseCertificates(pem);
  absl::StatusOr<std::vector<RevocationList>> lists = ParseRevocationLists(pem);
  authority.key_ = ParseKey(key);
  if (certificates.size() != 1 || !lists.ok() || lists->size() > 1 || authority.key_ == nullptr ||
      X509_check_private_key(certificates[0].get(), authority.key_.get()) != 1) {
    return absl::InvalidArgumentError(absl::StrCat("ca.pem and ca.key in ", folder.string(),
                                                   " are damaged, or are not one CA and its key"));
  }
  authority.certificate_ = std::move(certificates[0]);
  if (!lists->empty()) authority.revoked_ = std::move(lists->front());
  return authority;
}

absl::Status Authority::Create() {
  is_new_ = true;
  key_ = NewKey();
  // Messages can tell two labs' authorities apart only by their names.
  ASSIGN_OR_RETURN(certificate_,
                   Sign(absl::StrCat("gpucmp CA ", absl::Hex(Random() >> 32, absl::kZeroPad8)),
                        key_, kAuthorityDays,
                        {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                         {NID_key_usage, "critical,keyCertSign,cRLSign"}},
                        nullptr, key_));
  RETURN_IF_ERROR(WriteFile(folder_ / "ca.key", ToPem(key_), 0600));
  return Save();
}

absl::Status Authority::Save() {
  X509_CRL* const list = revoked_.get();
  const Time now(ASN1_TIME_set(nullptr, std::time(nullptr)));
  if (X509_CRL_set_version(list, X509_CRL_VERSION_2) != 1 ||
      X509_CRL_set_issuer_name(list, X509_get_subject_name(certificate_.get())) != 1 ||
      X509_CRL_set1_lastUpdate(list, now.get()) != 1 ||
      X509_CRL_set1_nextUpdate(list, X509_get0_notAfter(certificate_.get())) != 1 ||
      X509_CRL_sign(list, key_.get(), EVP_sha256()) <= 0) {
    return Failed();
  }
  // The list comes first, so that a copy cut short has no certificate rather than no list.
  return WriteFile(pem_path(), ToPem(revoked_) + ToPem(certificate_));
}

absl::Status Authority::Issue(Side side, const std::vector<std::string>& names, int days,
                              const std::filesystem::path& to) const {
  Extensions extensions = {{NID_basic_constraints, "critical,CA:FALSE"},
                           {NID_key_usage, "critical,digitalSignature"},
                           {NID_ext_key_usage, side == Side::kHost ? "serverAuth" : "clientAuth"}};
  if (side == Side::kHost)
    extensions.emplace_back(NID_subject_alt_name, absl::StrJoin(names, ",", AppendHostName));
  const PrivateKey key = NewKey();
  ASSIGN_OR_RETURN(const Certificate certificate,
                   Sign(names[0], key, days, extensions, certificate_.get(), key_));
  if (side == Side::kUser) {
    const std::filesystem::path record = RecordOf(folder_, names[0]);
    std::error_code ignored;
    ASSIGN_OR_RETURN(const std::string earlier, exists(record, ignored) ? ReadPem(record) : "");
    RETURN_IF_ERROR(WriteFile(record, earlier + ToPem(certificate)));
  }
  ASSIGN_OR_RETURN(const std::string authority, ReadPem(pem_path()));
  RETURN_IF_ERROR(WriteFile(to / "ca.pem", authority));
  RETURN_IF_ERROR(WriteFile(to / "key.pem", ToPem(key), 0600));
  return WriteFile(to / "cert.pem", ToPem(certificate));
}

absl::Status Authority::Revoke(const std::string& user) {
  ASSIGN_OR_RETURN(const std::string record, ReadPem(RecordOf(folder_, user)));
  const std::vector<Certificate> issued = ParseCertificates(record);
  const auto ours = [&](const Certificate& one) { return X509_verify(one.get(), key_.get()) == 1; };
  if (issued.empty() || !std::ranges::all_of(issued, ours)) {
    return absl::InvalidArgumentError(
        absl::StrCat(RecordOf(folder_, user).string(), " is damaged, or is another CA's"));
  }
  const Time now(ASN1_TIME_set(nullptr, std::time(nullptr)));
  for (const Certificate& certificate : issued) {
    ASN1_INTEGER* const serial = X509_get_serialNumber(certificate.get());
    if (X509_CRL_get0_by_serial(revoked_.get(), nullptr, serial) != 0) continue;
    std::unique_ptr<X509_REVOKED, Free<X509_REVOKED_free>> entry(X509_REVOKED_new());
    if (X509_REVOKED_set_serialNumber(entry.get(), serial) != 1 ||
        X509_REVOKED_set_revocationDate(entry.get(), now.get()) != 1 ||
        X509_CRL_add0_revoked(revoked_.get(), entry.release()) != 1) {
      return Failed();
    }
  }
  return Save();
}

}  // namespace gpucmp
