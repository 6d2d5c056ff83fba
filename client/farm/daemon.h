#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/socket.h"
#include "common/tls/credentials.h"
#include "gpucmp/v1/service.pb.h"

namespace gpucmp {

// What the command line says of daemons.
struct Targets {
  std::vector<std::string> on;
  TlsFiles tls;  // Empty names have their defaults.
};

// How to reach one daemon.
struct Route {
  std::optional<Address> address;  // None for the private daemon.
  Credentials credentials;         // For TCP.
};

// The calls of one gpucmpd. Each makes a connection of its own, and an interrupt cancels it.
// The process makes one call at a time.
class Daemon {
 public:
  // The daemons that --on names; the private one if it names none. It starts gRPC's threads.
  static absl::StatusOr<std::vector<Daemon>> Resolve(const Targets& targets);

  // Returns once the daemon at `socket_path` and its workers are gone. Unavailable if it was not
  // running.
  static absl::Status StopPrivate(const std::string& socket_path);

  bool is_private() const { return !route_.address; }
  std::string name() const { return route_.address ? route_.address->text : "your private daemon"; }

  absl::Status Benchmark(const v1::BenchmarkRequest& request,
                         const std::function<void(v1::BenchmarkResponse&)>& on_event) const;
  absl::Status Upload(const std::string& hash, absl::string_view values) const;
  absl::StatusOr<v1::ListJobsResponse> ListJobs() const;
  absl::StatusOr<v1::ListDevicesResponse> ListDevices() const;
  absl::StatusOr<v1::GetStatusResponse> GetStatus() const;
  absl::Status Drain(const std::string& device) const;
  absl::Status Resume(const std::string& device) const;

 private:
  explicit Daemon(Route route);

  Route route_;
};

}  // namespace gpucmp
