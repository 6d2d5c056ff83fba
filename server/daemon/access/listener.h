#pragma once

#include <memory>
#include <optional>

#include "common/socket.h"

namespace gpucmp {

// A daemon's socket, and for a Unix socket the lock that makes it the only one at its path.
class Listener {
 public:
  // At a path, it replaces a stale socket and waits `patience_s` for a daemon that is on its way
  // out. It fails if one is serving the path, or if the path holds anything but a socket.
  static absl::StatusOr<std::unique_ptr<Listener>> Open(const Address& address,
                                                        std::optional<gid_t> group,
                                                        double patience_s);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  int fd() const { return socket_.get(); }
  bool is_unix() const { return !path_.empty(); }

  // A new connection that does not block; invalid if there is none after all.
  Descriptor Accept() const;

  // Removes the socket. The lock stays until destruction.
  void Close();

 private:
  Listener(std::string path, Descriptor lock, Descriptor socket);

  std::string path_;
  Descriptor lock_;
  Descriptor socket_;
};

}  // namespace gpucmp
