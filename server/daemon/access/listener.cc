#include "server/daemon/access/listener.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/files.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"

namespace gpucmp {

namespace {

absl::Status Taken(const std::string& path) {
  return absl::AlreadyExistsError(absl::StrCat("another program is serving ", path));
}

absl::StatusOr<Descriptor> Lock(const std::string& path, double patience_s) {
  const std::string file = DaemonLockPath(path);
  for (const Stopwatch stopwatch; stopwatch.Seconds() < patience_s;) {
    Descriptor lock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!lock.valid()) return SystemError(absl::StrCat("cannot create ", file));
    if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) {
      // A daemon removes the file before it lets go, and a lock on a removed file guards nothing.
      if (struct stat info{}; fstat(lock.get(), &info) == 0 && info.st_nlink > 0) return lock;
    } else if (errno != EWOULDBLOCK) {
      return SystemError(absl::StrCat("cannot lock ", file));
    }
    if (ConnectUnix(path).ok()) return Taken(path);
    absl::SleepFor(absl::Milliseconds(5));
  }
  return absl::AlreadyExistsError(
      absl::StrCat("another gpucmpd holds ", file, ", though its socket is gone; end it first"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Open(const Address& address,
                                                         std::optional<gid_t> group,
                                                         double patience_s) {
  if (!address.is_unix()) {
    ASSIGN_OR_RETURN(Descriptor socket, ListenTcp(address));
    return std::unique_ptr<Listener>(new Listener("", Descriptor(), std::move(socket)));
  }
  const std::string& path = address.path;
  std::error_code error;
  const std::filesystem::file_status existing = std::filesystem::symlink_status(path, error);
  if (exists(existing) && !is_socket(existing)) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, " exists and is not a socket; choose another path"));
  }
  if (const auto folder = std::filesystem::absolute(path, error).parent_path();
      !is_directory(folder, error))
    return absl::InvalidArgumentError(
        absl::StrCat("the socket's folder ", folder.string(), " does not exist"));
  ASSIGN_OR_RETURN(Descriptor lock, Lock(path, patience_s));
  if (ConnectUnix(path).ok()) return Taken(path);
  unlink(path.c_str());
  ASSIGN_OR_RETURN(Descriptor socket, ListenUnix(path, group));
  return std::unique_ptr<Listener>(new Listener(path, std::move(lock), std::move(socket)));
}

Listener::Listener(std::string path, Descriptor lock, Descriptor socket)
    : path_(std::move(path)), lock_(std::move(lock)), socket_(std::move(socket)) {
  fcntl(socket_.get(), F_SETFL, O_NONBLOCK);
}

Listener::~Listener() {
  Close();
  if (is_unix()) unlink(DaemonLockPath(path_).c_str());
}

Descriptor Listener::Accept() const {
  return Descriptor(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

void Listener::Close() {
  if (is_unix() && socket_.valid()) unlink(path_.c_str());
  socket_ = Descriptor();
}

}  // namespace gpucmp
