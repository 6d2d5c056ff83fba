// From what the command line says of daemons to a way of reaching each.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/socket.h"
#include "common/tls/credentials.h"

namespace gpucmp {

struct Targets {
  std::vector<std::string> on;
  std::vector<std::string> labels;  // Each host must have all of them.
  TlsFiles tls;                     // Empty names have their defaults.
};

// How to reach one daemon. With neither an address nor a command it is the private one.
struct Route {
  bool is_private() const { return !address && command.empty(); }

  std::string name;  // As the user could write it.
  std::string host;  // The part of that which messages use.
  std::optional<Address> address;
  std::shared_ptr<const Credentials> credentials;  // For TCP.
  std::vector<std::string> command;                // Its streams reach a `gpucmp relay`.
};

// Each once, in the order of their first mention. The private daemon if none is named.
absl::StatusOr<std::vector<Route>> ResolveTargets(const Targets& targets);

}  // namespace gpucmp
