#include "common/unix_socket.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/files.h"
#include "common/status_macros.h"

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

}  // namespace

absl::StatusOr<std::string> ParseUnixAddress(absl::string_view address) {
  absl::string_view path = address;
  if (!absl::ConsumePrefix(&path, "unix:") || path.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", address, "\" is not an address that this version supports; write unix:PATH"));
  }
  return std::string(path);
}

absl::StatusOr<Descriptor> ConnectUnix(const std::string& path) {
  return Open(path, connect, "connect to");
}

absl::StatusOr<Descriptor> ListenUnix(const std::string& path) {
  ASSIGN_OR_RETURN(Descriptor fd, Open(path, bind, "listen on"));
  // Nobody can connect before listen(), so the mode is right from the first connection on.
  if (chmod(path.c_str(), 0600) != 0 || listen(fd.get(), SOMAXCONN) != 0) {
    return SystemError(absl::StrCat("cannot listen on ", path));
  }
  return fd;
}

std::string DaemonLockPath(const std::string& socket_path) { return socket_path + ".lock"; }

}  // namespace gpucmp
