#pragma once

#include <sys/types.h>

#include <map>
#include <mutex>
#include <string>

#include "absl/status/status.h"

namespace gpucmp {

// Counts the open connections of each origin, which is a uid or a network address. gRPC owns their
// descriptors and does not tell when it closes them. Thread-safe.
class Connections {
 public:
  static constexpr int kFromOneOrigin = 256;
  // Unix sockets and TCP have as many each, so a flood from outside locks no administrator out.
  static constexpr int kOfOneKind = 1024;

  // Counts a new connection, or says to close it. A few beyond the limits are let in, for Check()
  // to tell them why.
  bool Admit(int fd);

  // ResourceExhausted if the origin of `peer`, in gRPC's notation, is beyond a limit.
  absl::Status Check(const std::string& peer);

 private:
  struct Entry {
    ino_t inode = 0;
    std::string origin;
  };

  absl::Status Exceeds(const std::string& origin, int grace);

  std::mutex mutex_;
  std::map<int, Entry> entries_;  // By descriptor; some may have been closed.
};

// The descriptor of a Unix connection, whose peer gRPC calls "fd:7"; -1 for any other peer.
int DescriptorOf(const std::string& peer);

}  // namespace gpucmp
