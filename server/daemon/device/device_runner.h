#pragma once

#include <mutex>
#include <optional>
#include <set>

#include "server/daemon/device/cargo.h"
#include "server/daemon/device/device_lock.h"
#include "server/daemon/device/device_queue.h"
#include "server/daemon/device/policy.h"
#include "server/daemon/device/worker_pool.h"

namespace gpucmp {

// One job for one device.
struct Order {
  std::string job;
  v1::Plan plan;
  Cargo cargo;
  std::string tenant;
  bool submitted = false;  // Its source is the caller's.
  double wait_s = 0;       // For a device that others are using.
};

// Shares one device between a daemon's users, other daemons and other programs. Thread-safe.
class DeviceRunner {
 public:
  // `policy` must outlive it. A `partition` is shown to its workers alone.
  DeviceRunner(v1::Device device, bool partition, const Policy& policy)
      : device_(std::move(device)),
        partition_(partition),
        policy_(policy),
        queue_(policy.queue_length),
        pool_(policy.cache_folder) {}

  // Runs the order in its turn, on a quiet device. A variant that crashes or hangs the worker gets
  // its status, and the others are measured again in a new one.
  absl::StatusOr<v1::Result> Run(Order& order, const Caller& caller);

  // Takes over workers that have run no plan yet, unless a job is running.
  void Adopt(WorkerPool& spares);

  // While it is drained it refuses work, also what is queued, and Tidy() ends all workers.
  // It is drained while it has any reason to be. Returns those that it then has.
  std::set<std::string> SetDrained(const std::string& reason, bool drained);

  // Ends the workers that are due, unless a job is running. Call it a few times a second.
  void Tidy();

  v1::DeviceStatus Status(const User& viewer) const;

 private:
  // What came of having the turn.
  struct Turn {
    std::optional<v1::Result> result;
    std::string busy;  // Why there is none.
    bool load_known = false;
  };

  absl::Status Refusal() const;
  // Whether another daemon holds the sign up.
  bool Shows(DeviceLock::Sign sign) const;
  absl::StatusOr<DeviceLock> AwaitOtherDaemons(const Order& order, const Caller& caller);
  absl::StatusOr<Turn> TakeTurn(Order& order, const Caller& caller);
  absl::StatusOr<v1::Surroundings> Probe(const WorkerSpec& spec, bool quiet, const Caller& caller);
  absl::StatusOr<v1::Result> Measure(Order& order, const WorkerSpec& spec, const Caller& caller);
  absl::Status AddCauses(Order& order, const WorkerSpec& spec, const Stopwatch& turn,
                         const Caller& caller, v1::Result& result);
  absl::StatusOr<v1::Result> RunUntilDone(v1::Plan& plan, Cargo& cargo, const WorkerSpec& spec,
                                          const Stopwatch& turn, const Caller& caller);
  absl::StatusOr<WorkerProcess*> GetWorker(const WorkerSpec& spec, const Caller& caller);

  const v1::Device device_;
  const bool partition_;
  const Policy& policy_;
  DeviceQueue queue_;
  std::atomic<bool> kept_off_ = false;  // The job that has the turn is waiting for others.
  std::atomic<int64_t> lost_workers_ = 0;

  mutable std::mutex drain_mutex_;
  std::set<std::string> drained_for_;
  std::optional<DeviceLock> drain_lock_;

  std::timed_mutex pool_mutex_;         // Held for a whole turn. It guards all below.
  std::optional<DeviceLock> presence_;  // Before the workers, which it stands for.
  WorkerPool pool_;
  struct Reading {
    WorkerSpec spec;
    v1::Surroundings surroundings;
    Stopwatch age;
  };
  std::optional<Reading> reading_;
};

}  // namespace gpucmp
