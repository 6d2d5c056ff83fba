#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

#include "gpucmp/v1/service.pb.h"

namespace gpucmp {

// What a job has to tell its client. The job posts without waiting, so a client that stops reading
// holds no device. Thread-safe.
class Outbox {
 public:
  // Progress that has not been taken yet gives way to newer.
  void Post(v1::BenchmarkResponse event) {
    const std::lock_guard lock(mutex_);
    if (!events_.empty() && events_.back().has_progress()) events_.pop_back();
    events_.push_back(std::move(event));
    changed_.notify_one();
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_one();
  }

  // What has been posted, after a short wait if that is nothing; none once it is closed and empty.
  std::optional<std::vector<v1::BenchmarkResponse>> Take() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::milliseconds(25),
                      [&] { return closed_ || !events_.empty(); });
    if (closed_ && events_.empty()) return std::nullopt;
    return std::exchange(events_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<v1::BenchmarkResponse> events_;
  bool closed_ = false;
};

}  // namespace gpucmp
