#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/certs/authority.h"
#include "client/commands/commands.h"
#include "client/report/console.h"
#include "common/files.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

namespace fs = std::filesystem;

struct Wish {
  Side side;
  std::vector<std::string> names;
  fs::path folder;
};

// A name becomes a folder's, and X.509 allows a common name 64 characters.
absl::Status CheckName(const std::string& name) {
  // An IPv6 address has more.
  if (std::ranges::count(name, ':') == 1)
    return absl::InvalidArgumentError(Quote(name) +
                                      " cannot name a certificate; leave the port out");
  if (!name.empty() && name.size() <= 64 && name[0] != '.' && name[0] != '-' &&
      std::ranges::all_of(
          name, [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("._-@:", c); })) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      Quote(name), " cannot name a certificate; use up to 64 letters, digits and . _ - @"));
}

// Null if the folder has none.
Certificate CertificateIn(const fs::path& folder) {
  std::vector<Certificate> chain = ParseCertificates(ReadPem(folder / "cert.pem").value_or(""));
  return chain.empty() ? nullptr : std::move(chain[0]);
}

// Finds all that is wrong before anything is written.
absl::StatusOr<std::vector<Wish>> ReadWishes(const CertsOptions& options) {
  const fs::path root = options.folder;
  std::vector<Wish> wishes;
  for (const std::string& list : options.hosts) {
    const std::vector<std::string> names = absl::StrSplit(list, ',');
    wishes.push_back({Side::kHost, names, root / "hosts" / names[0]});
  }
  for (const std::string& name : options.users)
    wishes.push_back({Side::kUser, {name}, root / "users" / name});
  std::set<fs::path> revoked;
  for (const std::string& name : options.revoke) {
    RETURN_IF_ERROR(CheckName(name));
    if (std::error_code ignored; !exists(Authority::RecordOf(root, name), ignored)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the CA in ", root.string(), " has issued nothing to the user ", Quote(name)));
    }
    revoked.insert(root / "users" / name);
  }
  std::set<fs::path> seen;
  for (const Wish& wish : wishes) {
    for (const std::string& name : wish.names) RETURN_IF_ERROR(CheckName(name));
    if (!seen.insert(wish.folder).second)
      return absl::InvalidArgumentError(Quote(wish.names[0]) + " is named twice");
    // The earlier key may not have been handed over yet.
    const Certificate earlier = CertificateIn(wish.folder);
    if (earlier == nullptr || !WhyOutOfDate(*earlier).empty() || revoked.contains(wish.folder))
      continue;
    return absl::InvalidArgumentError(absl::StrCat(
        wish.folder.string(), " holds a valid certificate; to replace it, ",
        wish.side == Side::kUser ? "add --revoke " + wish.names[0] : "remove that folder"));
  }
  return wishes;
}

absl::Status Revoke(Authority& authority, const fs::path& folder) {
  RETURN_IF_ERROR(authority.Revoke(folder.filename()));
  std::error_code ignored;
  fs::rename(folder / "cert.pem", folder / "revoked.pem", ignored);
  return Print(absl::StrCat("Revoked ", folder.filename().string(), ". Copy ",
                            authority.pem_path().string(),
                            " over each daemon's --tls-client-ca; none needs a restart.\n"));
}

}  // namespace

absl::StatusOr<Exit> CertsCommand(const Options& options) {
  const CertsOptions& certs = options.certs;
  if (certs.hosts.empty() && certs.users.empty() && certs.revoke.empty())
    return absl::InvalidArgumentError("name a --host, a --user or one to --revoke");
  ASSIGN_OR_RETURN(const std::vector<Wish> wishes, ReadWishes(certs));
  std::error_code ignored;
  if (fs::create_directories(certs.folder, ignored))
    fs::permissions(certs.folder, fs::perms::owner_all, ignored);
  // Two commands at once would each write a list that lacks the other's entry.
  const Descriptor lock(open(certs.folder.c_str(), O_RDONLY | O_CLOEXEC));
  flock(lock.get(), LOCK_EX);
  ASSIGN_OR_RETURN(Authority authority, Authority::Open(certs.folder));
  if (authority.is_new())
    RETURN_IF_ERROR(
        Print(absl::StrCat("Made a CA in ", certs.folder, ". Keep ca.key to yourself.\n")));
  for (const std::string& name : certs.revoke)
    RETURN_IF_ERROR(Revoke(authority, fs::path(certs.folder) / "users" / name));
  for (const Wish& wish : wishes) {
    RETURN_IF_ERROR(authority.Issue(wish.side, wish.names, certs.days, wish.folder));
    RETURN_IF_ERROR(Print(absl::StrCat("Issued ", wish.folder.string(),
                                       wish.side == Side::kUser
                                           ? ". Its files go into that user's ~/.config/gpucmp.\n"
                                           : ". There, run gpucmpd --tls-cert cert.pem --tls-key "
                                             "key.pem --tls-client-ca ca.pem.\n")));
  }
  return Exit::kOk;
}

}  // namespace gpucmp
