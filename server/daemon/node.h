#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "gpucmp/v1/service.pb.h"
#include "server/daemon/device_runner.h"

namespace gpucmp {

// A host's devices and the jobs on them: all that the service does, without gRPC. Thread-safe.
class Node {
 public:
  using Emit = std::function<void(const v1::BenchmarkResponse&)>;

  explicit Node(std::string host) : host_(std::move(host)) {}

  // Found by a worker at first use. A host without a usable device is searched again each time.
  absl::StatusOr<v1::Inventory> Inventory(const Caller& caller);

  // Runs the request on its devices in parallel. `emit` gets one result or failure for each, from
  // any thread. After an error nothing has run.
  absl::Status Benchmark(const v1::BenchmarkRequest& request, const Caller& caller,
                         const Emit& emit);

 private:
  DeviceRunner& RunnerOf(const v1::Device& device);

  const std::string host_;
  absl::Mutex mutex_;
  std::optional<v1::Inventory> inventory_ ABSL_GUARDED_BY(mutex_);
  // The worker that found the devices has started both drivers, so the first device gets it.
  std::unique_ptr<WorkerProcess> spare_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, DeviceRunner> runners_ ABSL_GUARDED_BY(mutex_);  // By UUID.
};

}  // namespace gpucmp
