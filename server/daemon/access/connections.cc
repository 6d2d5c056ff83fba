#include "server/daemon/access/connections.h"

#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace gpucmp {
namespace {

// By name, since the descriptor is another thread's to close.
ino_t InodeOf(int fd) {
  struct stat info{};
  stat(absl::StrCat("/proc/self/fd/", fd).c_str(), &info);
  return info.st_ino;
}

bool IsLocal(const std::string& origin) { return origin.starts_with("uid "); }

std::string OriginOf(int fd) {
  sockaddr_storage storage{};
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  getpeername(fd, address, &size);
  if (storage.ss_family == AF_UNIX) {
    ucred peer{};
    size = sizeof peer;
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return absl::StrCat("uid ", peer.uid);
  }
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(address, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  return std::string(absl::StripPrefix(host.data(), "::ffff:"));
}

}  // namespace

int DescriptorOf(const std::string& peer) {
  int fd = -1;
  return peer.starts_with("fd:") && absl::SimpleAtoi(peer.substr(3), &fd) ? fd : -1;
}

bool Connections::Admit(int fd) {
  const std::string origin = OriginOf(fd);
  const std::scoped_lock lock(mutex_);
  entries_[fd] = {InodeOf(fd), origin};
  return Exceeds(origin, 32).ok();
}

absl::Status Connections::Check(const std::string& peer) {
  const std::scoped_lock lock(mutex_);
  if (const auto entry = entries_.find(DescriptorOf(peer)); entry != entries_.end())
    return Exceeds(std::string(entry->second.origin), 0);
  // "ipv4:127.0.0.1:4711" or "ipv6:%5B::1%5D:4711".
  return Exceeds(absl::StrReplaceAll(peer.substr(0, peer.rfind(':')),
                                     {{"ipv4:", ""}, {"ipv6:%5B", ""}, {"%5D", ""}}),
                 0);
}

absl::Status Connections::Exceeds(const std::string& origin, int grace) {
  const auto count = [&]() -> absl::Status {
    int own = 0;
    int kind = 0;
    for (const auto& [fd, entry] : entries_) {
      own += static_cast<int>(entry.origin == origin);
      kind += static_cast<int>(IsLocal(entry.origin) == IsLocal(origin));
    }
    if (own > kFromOneOrigin + grace) {
      return absl::ResourceExhaustedError(absl::StrCat("the daemon takes at most ", kFromOneOrigin,
                                                       " connections from ", origin,
                                                       "; close some"));
    }
    if (kind <= kOfOneKind + grace) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        absl::StrCat("the daemon takes at most ", kOfOneKind, " connections; try again later"));
  };
  if (count().ok()) return absl::OkStatus();
  std::erase_if(entries_,
                [](const auto& entry) { return InodeOf(entry.first) != entry.second.inode; });
  return count();
}

}  // namespace gpucmp
