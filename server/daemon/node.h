#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "gpucmp/v1/service.pb.h"
#include "server/daemon/data_store.h"
#include "server/daemon/device/device_runner.h"

namespace gpucmp {

// A host's devices and the jobs on them: all that the service does, without gRPC. Thread-safe.
class Node {
 public:
  using Emit = std::function<void(v1::BenchmarkResponse)>;

  Node(std::string host, Policy policy);

  // Found by a worker at first use. A host without a usable device is searched again each time.
  absl::StatusOr<v1::Inventory> Inventory(const Caller& caller);

  // Runs the request on its devices in parallel. `emit` gets one result or failure for each, and
  // any outputs before it, from any thread. It may block, as no device is held by then. After an
  // error nothing has run.
  absl::Status Benchmark(const v1::BenchmarkRequest& request, const Caller& caller,
                         const Emit& emit);

  DataStore& data() { return data_; }

  // Of the devices found so far.
  v1::GetStatusResponse Status(const User& viewer) const;

  // Returns once the devices are free; if the caller leaves before that, they stay drained.
  absl::Status Drain(const v1::DrainRequest& request, const Caller& caller);
  absl::StatusOr<v1::ResumeResponse> Resume(const v1::ResumeRequest& request, const Caller& caller);

 private:
  absl::StatusOr<std::unique_lock<std::timed_mutex>> LockSurvey(const Caller& caller);
  std::string TenantFor(const User& user, bool submitted) const;
  absl::StatusOr<std::vector<Order>> Plan(const v1::BenchmarkRequest& request, const v1::Job& job,
                                          const Caller& caller);
  // The devices that a drain or its end is for. One for all is remembered for those found later.
  absl::StatusOr<std::vector<DeviceRunner*>> NoteDrain(const std::string& selector,
                                                       const std::string& reason, bool drained,
                                                       const Caller& caller);
  DeviceRunner& RunnerOf(const v1::Device& device);
  std::vector<DeviceRunner*> Runners() const;
  void Tidy();

  const std::string host_;
  const Policy policy_;
  DataStore data_{policy_};

  std::timed_mutex survey_mutex_;  // Held while drivers start. It guards the next two.
  std::optional<v1::Inventory> inventory_;
  WorkerPool spares_;

  mutable std::mutex mutex_;                                      // It guards the next two.
  std::map<std::string, std::unique_ptr<DeviceRunner>> runners_;  // By UUID; they stay for good.
  std::set<std::string> all_drained_for_;

  std::jthread housekeeping_;  // Last, so that it ends first.
};

}  // namespace gpucmp
