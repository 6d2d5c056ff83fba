#pragma once

#include <atomic>
#include <list>
#include <memory>

#include "server/daemon/device/worker_process.h"

namespace gpucmp {

// Warm workers, one for each spec, and those that would not die. For one thread at a time, except
// for size() and stuck_pid().
class WorkerPool {
 public:
  explicit WorkerPool(std::filesystem::path cache_folder)
      : cache_folder_(std::move(cache_folder)) {}

  // Starts the worker if there is none. It stays valid until it is retired.
  absl::StatusOr<WorkerProcess*> Get(const WorkerSpec& spec);
  // Takes over the workers of `other` whose specs it lacks.
  void Adopt(WorkerPool& other);

  void Retire(WorkerProcess* worker);
  // Retires all but the `count` most recently used.
  void Keep(size_t count);
  // Retires those that have been idle for `seconds`, and looks whether stuck ones have died.
  void RetireIdle(double seconds);

  // With stuck ones.
  int size() const { return size_; }
  // A worker that was killed and is still there, or 0.
  pid_t stuck_pid() const { return stuck_pid_; }

 private:
  using Workers = std::list<std::unique_ptr<WorkerProcess>>;

  Workers::iterator Find(const WorkerSpec& spec);
  void Recount();

  const std::filesystem::path cache_folder_;
  Workers warm_;  // The most recently used first.
  Workers stuck_;
  std::atomic<int> size_ = 0;
  std::atomic<pid_t> stuck_pid_ = 0;
};

}  // namespace gpucmp
