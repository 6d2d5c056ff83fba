#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/descriptor.h"

namespace gpucmp {

// A daemon's Unix socket, and the lock that makes it the only one at that path.
class Listener {
 public:
  // Replaces a stale socket, and waits for a daemon that is on its way out. Fails if one is
  // serving the path, or if the path holds anything but a socket.
  static absl::StatusOr<std::unique_ptr<Listener>> Open(const std::string& path);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  int fd() const { return socket_.get(); }

  // A new connection that does not block; invalid if there is none after all.
  Descriptor Accept() const;

  // Removes the socket. The lock stays until destruction.
  void Close();

 private:
  Listener(std::string path, Descriptor lock, Descriptor socket)
      : path_(std::move(path)), lock_(std::move(lock)), socket_(std::move(socket)) {}

  std::string path_;
  Descriptor lock_;
  Descriptor socket_;
};

}  // namespace gpucmp
