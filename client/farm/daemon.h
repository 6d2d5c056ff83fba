#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gpucmp/v1/service.pb.h"

namespace gpucmp {

// The calls of one gpucmpd. Each makes a connection of its own, and an interrupt cancels it.
// The process makes one call at a time.
class Daemon {
 public:
  // The daemons that --on names; the private one if it names none.
  static absl::StatusOr<std::vector<Daemon>> Resolve(const std::vector<std::string>& targets);

  // It starts gRPC's threads.
  explicit Daemon(std::string socket_path);

  bool is_private() const { return socket_path_.empty(); }

  absl::Status Benchmark(const v1::BenchmarkRequest& request,
                         const std::function<void(v1::BenchmarkResponse&)>& on_event) const;
  absl::StatusOr<v1::ListJobsResponse> ListJobs() const;
  absl::StatusOr<v1::ListDevicesResponse> ListDevices() const;

  // Returns once the daemon and its workers are gone. Unavailable if it was not running.
  absl::Status Stop() const;

 private:
  std::string socket_path_;  // Empty for the private daemon.
};

}  // namespace gpucmp
