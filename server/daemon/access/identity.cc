#include "server/daemon/access/identity.h"

#include <grp.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/tls/x509.h"

namespace gpucmp {
namespace {

constexpr absl::string_view kCertificate = "cert:";

std::string KeyOf(uid_t uid) { return absl::StrCat("uid-", uid); }

// A name is up to its holder, so no two may be able to give one key.
std::string KeyOf(absl::string_view common_name) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  EVP_Digest(common_name.data(), common_name.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
  return "cert-" + absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), 16});
}

std::string NameOf(uid_t uid) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> strings;
  getpwuid_r(uid, &entry, strings.data(), strings.size(), &found);
  return found == nullptr ? absl::StrCat(uid) : ValidUtf8(found->pw_name);
}

std::string CertificatesIn(const std::string& pem) {
  std::string certificates;
  for (const Certificate& certificate : ParseCertificates(pem)) certificates += ToPem(certificate);
  return certificates;
}

// TLS goes on trusting `authorities`, so a file that has others lacks their lists. So may one that
// is being copied into place.
absl::StatusOr<std::vector<RevocationList>> ReadRevocationLists(const std::string& file,
                                                                const std::string& authorities) {
  ASSIGN_OR_RETURN(const std::string pem, ReadPem(file));
  if (CertificatesIn(pem) != authorities) {
    return absl::InvalidArgumentError(
        file +
        " no longer holds the CA that the daemon started with; put it back, or restart the daemon");
  }
  absl::StatusOr<std::vector<RevocationList>> lists = ParseRevocationLists(pem);
  if (lists.ok()) return lists;
  return absl::InvalidArgumentError(absl::StrCat(file, ": ", lists.status().message()));
}

}  // namespace

absl::StatusOr<Identities> Identities::Create(const std::vector<std::string>& admins,
                                              std::string authority_file) {
  Identities identities;
  for (const std::string& name : admins) {
    if (name.starts_with(kCertificate.data())) {
      identities.admin_keys_.push_back(KeyOf(name.substr(kCertificate.size())));
    } else if (const passwd* entry = getpwnam(name.c_str())) {
      identities.admin_keys_.push_back(KeyOf(entry->pw_uid));
    } else if (uid_t uid = 0; absl::SimpleAtoi(name, &uid)) {
      identities.admin_keys_.push_back(KeyOf(uid));
    } else {
      return absl::InvalidArgumentError(absl::StrCat("--admin: this host has no user ", Quote(name),
                                                     "; for the holder of a ",
                                                     "certificate, write ", kCertificate, name));
    }
  }
  if (authority_file.empty()) return identities;
  ASSIGN_OR_RETURN(const std::string pem, ReadPem(authority_file));
  identities.authorities_ = CertificatesIn(pem);
  RETURN_IF_ERROR(ReadRevocationLists(authority_file, identities.authorities_).status());
  identities.authority_file_ = std::move(authority_file);
  return identities;
}

absl::StatusOr<User> Identities::OfSocket(int fd) const {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
    return absl::PermissionDeniedError("the daemon cannot tell who you are");
  User user{NameOf(peer.uid), KeyOf(peer.uid), peer.uid == geteuid()};
  user.admin = user.owner || std::ranges::contains(admin_keys_, user.key);
  return user;
}

absl::StatusOr<User> Identities::OfCertificate(const std::string& pem) const {
  const std::vector<Certificate> chain = ParseCertificates(pem);
  const std::string name = chain.empty() ? "" : CommonName(X509_get_subject_name(chain[0].get()));
  if (name.empty()) return absl::PermissionDeniedError("your certificate has no common name (CN)");
  const auto refuse = [&](absl::string_view why) {
    return absl::PermissionDeniedError(absl::StrCat("your certificate ", Quote(name), " ", why));
  };
  if (const std::string why = WhyOutOfDate(*chain[0]); !why.empty()) return refuse(why);
  const absl::StatusOr<std::vector<RevocationList>> lists =
      ReadRevocationLists(authority_file_, authorities_);
  if (!lists.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("your certificate cannot be checked: ", lists.status().message()));
  }
  for (const RevocationList& list : *lists) {
    if (X509_REVOKED* entry = nullptr;
        X509_CRL_get0_by_cert(list.get(), &entry, chain[0].get()) == 1)
      return refuse("has been revoked; ask the lab's administrator");
  }
  User user{absl::StrCat(kCertificate, OneLine(name)), KeyOf(name)};
  user.admin = std::ranges::contains(admin_keys_, user.key);
  return user;
}

absl::StatusOr<gid_t> FindGroup(const std::string& name) {
  if (const group* entry = getgrnam(name.c_str())) return entry->gr_gid;
  if (gid_t gid = 0; absl::SimpleAtoi(name, &gid)) return gid;
  return absl::InvalidArgumentError(absl::StrCat("--group: this host has no group ", Quote(name)));
}

}  // namespace gpucmp
