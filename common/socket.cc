#include "common/socket.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

// A new socket on which `attach`, connect() or bind(), has succeeded.
absl::StatusOr<Descriptor> Open(const std::string& path, decltype(&connect) attach,
                                absl::string_view verb) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  if (path.size() >= sizeof address.sun_path) {
    return absl::InvalidArgumentError(absl::StrCat("the socket's path is longer than ",
                                                   sizeof address.sun_path - 1,
                                                   " bytes; use a shorter folder: ", path));
  }
  path.copy(address.sun_path, path.size());
  Descriptor fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!fd.valid() ||
      attach(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return absl::UnavailableError(SystemError(absl::StrCat("cannot ", verb, " ", path)).message());
  }
  return fd;
}

// A new socket for the first of the host's addresses on which `attach` succeeds.
absl::StatusOr<Descriptor> Open(const Address& address, absl::string_view verb,
                                absl::FunctionRef<bool(int, const addrinfo&)> attach) {
  const std::string what = absl::StrCat("cannot ", verb, " ", address.text);
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(address.host.c_str(), address.port.c_str(), &hints, &first)) {
    return absl::UnavailableError(absl::StrCat(what, ": ", gai_strerror(error)));
  }
  const absl::Cleanup free = [&] { freeaddrinfo(first); };
  absl::Status status;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    Descriptor fd(socket(entry->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (fd.valid() && attach(fd.get(), *entry)) return fd;
    if (errno == EINPROGRESS) errno = ETIMEDOUT;
    status = SystemError(what);
  }
  return absl::UnavailableError(status.message());
}

}  // namespace

absl::StatusOr<Address> ParseAddress(const std::string& text) {
  Address address{.text = text, .path = {}, .host = {}, .port = {}};
  if (text.starts_with("unix:")) {
    address.path = text.substr(5);
    if (address.is_unix()) return address;
  } else if (const size_t colon = text.rfind(':'); colon != std::string::npos) {
    address.host = text.substr(0, colon);
    const bool ipv6 = address.host.starts_with('[') && address.host.ends_with(']');
    if (ipv6) address.host = address.host.substr(1, address.host.size() - 2);
    int port = 0;
    if (absl::SimpleAtoi(text.substr(colon + 1), &port) && port > 0 && port < 65536 &&
        !address.host.empty() &&
        address.host.find_first_of(ipv6 ? "/@[], " : "/@[], :") == std::string::npos) {
      address.port = absl::StrCat(port);
      return address;
    }
  }
  return absl::InvalidArgumentError(absl::StrCat(
      Quote(text), " is not an address that this version supports; write unix:PATH or HOST:PORT"));
}

absl::StatusOr<Descriptor> ConnectUnix(const std::string& path) {
  return Open(path, connect, "connect to");
}

absl::StatusOr<Descriptor> ListenUnix(const std::string& path, std::optional<gid_t> group) {
  ASSIGN_OR_RETURN(Descriptor fd, Open(path, bind, "listen on"));
  // Nobody can connect before listen(), so the mode is right from the first connection on.
  if (group && lchown(path.c_str(), -1, *group) != 0) {
    const absl::Status error = SystemError(absl::StrCat("cannot give ", path, " to the group"));
    unlink(path.c_str());
    return absl::PermissionDeniedError(
        absl::StrCat(error.message(), "; the daemon's user must be a member"));
  }
  if (chmod(path.c_str(), group ? 0660 : 0600) != 0 || listen(fd.get(), SOMAXCONN) != 0) {
    return SystemError(absl::StrCat("cannot listen on ", path));
  }
  return fd;
}

absl::StatusOr<Descriptor> ConnectTcp(const Address& address, int limit_s) {
  return Open(address, "connect to", [&](int fd, const addrinfo& entry) {
    const timeval limit{limit_s, 0};
    for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
      setsockopt(fd, SOL_SOCKET, option, &limit, sizeof limit);
    return connect(fd, entry.ai_addr, entry.ai_addrlen) == 0;
  });
}

absl::StatusOr<Descriptor> ListenTcp(const Address& address) {
  return Open(address, "listen on", [](int fd, const addrinfo& entry) {
    // Connections inherit TCP_NODELAY; without it each answer would wait for an acknowledgement.
    const int on = 1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return bind(fd, entry.ai_addr, entry.ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
  });
}

std::string DaemonLockPath(const std::string& socket_path) { return socket_path + ".lock"; }

}  // namespace gpucmp
