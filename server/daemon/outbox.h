#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

#include "gpucmp/v1/service.pb.h"

namespace gpucmp {

// What a job has to tell its client. Only outputs wait for room, and they come when the job has
// left its device, so a client that stops reading holds none. Thread-safe.
class Outbox {
 public:
  // Progress that has not been taken yet gives way to newer.
  void Post(v1::BenchmarkResponse event) {
    std::unique_lock lock(mutex_);
    if (event.has_output()) taken_.wait(lock, [&] { return events_.size() < 4; });
    if (!events_.empty() && events_.back().has_progress()) events_.pop_back();
    events_.push_back(std::move(event));
    changed_.notify_one();
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_one();
  }

  // What has been posted, after a short wait if that is nothing; none once it is closed and empty.
  std::optional<std::vector<v1::BenchmarkResponse>> Take() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::milliseconds(25),
                      [&] { return closed_ || !events_.empty(); });
    if (closed_ && events_.empty()) return std::nullopt;
    taken_.notify_all();
    return std::exchange(events_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable taken_;
  std::vector<v1::BenchmarkResponse> events_;
  bool closed_ = false;
};

}  // namespace gpucmp
