#pragma once

#include <memory>
#include <optional>

#include "server/daemon/device_queue.h"
#include "server/daemon/worker_process.h"

namespace gpucmp {

// How long a driver may take to start, and a compiler or the worker itself for one step.
inline constexpr double kWorkerPatienceS = 120;

// Runs plans on one device, one at a time, in a worker that it keeps warm. Thread-safe.
class DeviceRunner {
 public:
  // `worker` has run no plan yet, or is null.
  explicit DeviceRunner(std::unique_ptr<WorkerProcess> worker) : worker_(std::move(worker)) {}

  // A variant that crashes or hangs the worker gets its status, and the others are measured again
  // in a new one.
  absl::StatusOr<v1::Result> Run(v1::Plan plan, const Caller& caller);

 private:
  absl::StatusOr<v1::Result> RunUntilDone(v1::Plan& plan, const Caller& caller);
  // Gives no result if the plan must be run again; then it has ruled the culprit out.
  absl::StatusOr<std::optional<v1::Result>> Attempt(v1::Plan& plan, const Caller& caller);

  DeviceQueue queue_;
  std::unique_ptr<WorkerProcess> worker_;  // Belongs to whoever has the turn.
};

}  // namespace gpucmp
