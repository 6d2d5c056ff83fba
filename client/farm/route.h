#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "client/farm/relay.h"
#include "common/socket.h"
#include "common/tls/credentials.h"

namespace gpucmp {

// How to reach one daemon. With neither an address nor a relay it is the private one.
struct Route {
  bool is_private() const { return !address && !start_relay; }

  std::string name;  // As the user could write it.
  std::string host;  // The part of that which messages use.
  std::optional<Address> address;
  std::shared_ptr<const Credentials> credentials;  // For TCP.
  std::function<absl::StatusOr<std::unique_ptr<Relay>>()> start_relay;
  bool queued = false;  // Each relay is a job of Slurm's.
  int gpus = 0;         // How many that job gets; 0 where that is not known.
};

}  // namespace gpucmp
