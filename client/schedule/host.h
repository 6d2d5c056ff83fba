// What both ways of scheduling do with one host.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <span>

#include "client/farm/daemon.h"
#include "client/schedule/schedule.h"

namespace gpucmp {

// How often a measurement is tried where the way to its daemon fails.
inline constexpr int kAttempts = 3;

// What the hosts of one run share. Thread-safe.
class Farm {
 public:
  Farm(const Work& work, Sink& sink) : work(work), sink(sink) {}

  // False if the device has been reached by another name.
  bool Claim(const std::string& device);

  // The digest of the job as some daemon has described it; empty at first.
  std::string KnownJob(size_t job);
  // The result's definition, which lives as long as the farm. Null if it has none, nor a known one.
  v1::Job* DefinitionOf(size_t job, v1::Result& result);

  const Work& work;
  Sink& sink;

 private:
  std::mutex mutex_;
  std::set<std::string> claimed_;
  std::map<size_t, std::string> digests_;
  std::map<std::string, v1::Job> definitions_;
};

struct Unit {
  std::string key;  // Its DeviceKey().
  std::string uuid;
  uint64_t memory_bytes = 0;
};

// How one call ended for the devices that gave no result, by their keys.
using Failures = std::map<std::string, v1::Failure>;

class Host {
 public:
  Host(Farm& farm, size_t route) : farm_(farm), route_(route), daemon_(farm.work.routes[route]) {}

  // The chosen devices that no other name has claimed.
  absl::StatusOr<std::vector<Unit>> Open();

  // After a transport failure: whether the daemon answers again soon.
  bool Revive() const;

  struct Manner {
    bool waits_for_load = true;
    bool queues = true;
  };
  using Take = absl::FunctionRef<void(const Spot&, v1::Result&)>;
  // Tries a task once on `units`, side by side. Thread-safe.
  Failures Try(size_t task, std::span<const Unit> units, Manner manner, Take take) const;

  v1::Failure FailureFor(const absl::Status& status) const;
  // Gives a failure to the sink, as that of a task on a device.
  void Fail(size_t task, const Unit& unit, v1::Failure failure) const;

 private:
  absl::StatusOr<v1::Inventory> Reach(int attempts) const;
  absl::Status Call(const Spot& spot, const v1::BenchmarkRequest& request,
                    const std::function<bool(v1::BenchmarkResponse&)>& on_event) const;

  Farm& farm_;
  size_t route_;
  Daemon daemon_;
  std::string name_;  // Its own.
  bool gpu_lost_ = false;
};

// Names the task's job and point in `failure`.
v1::Failure ForTask(const Work& work, size_t task, v1::Failure failure);

}  // namespace gpucmp
