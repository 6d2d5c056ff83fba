#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/stopwatch.h"
#include "gpucmp/v1/service.pb.h"
#include "server/daemon/device/caller.h"

namespace gpucmp {

// Lets one job at a time onto a device. Users take turns, so a user's next job waits for at most
// two of each other user's. Thread-safe.
class DeviceQueue {
  struct Entry {
    User user;
    std::string job;
    Stopwatch age;
    int64_t lap = 0;  // Each user has one job in a lap.
  };
  using Line = std::list<Entry>;

 public:
  // A place in the queue, which is given up on destruction.
  class Ticket {
   public:
    Ticket(DeviceQueue& queue, Line::iterator place) : queue_(queue), place_(place) {}
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

    // Returns when the job has the turn. Until then it calls `keep_waiting` with the number of
    // jobs ahead, at once and twenty times a second, and returns its error if it has one.
    absl::Status AwaitTurn(absl::FunctionRef<absl::Status(int ahead)> keep_waiting);
    // Gives the turn up and joins the queue anew.
    void Yield();

   private:
    DeviceQueue& queue_;
    Line::iterator place_;
  };

  explicit DeviceQueue(int length) : length_(length) {}

  // ResourceExhausted if the queue, or the user's quarter of it, is full.
  absl::StatusOr<std::unique_ptr<Ticket>> Join(const User& user, const std::string& job);

  // The jobs in their order, as `viewer` may see them.
  std::vector<v1::QueuedJob> Jobs(const User& viewer) const;

 private:
  // Moves the only entry of `arrival` to its place in the line.
  void Enter(Line& arrival);

  const int length_;
  mutable std::mutex mutex_;
  std::condition_variable moved_;
  Line line_;  // Sorted by lap. The first has the turn.
};

}  // namespace gpucmp
