#pragma once

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "common/stopwatch.h"

namespace gpucmp {

// How long the daemon has had nothing to do. Thread-safe.
class IdleClock {
 public:
  // Marks the daemon busy for as long as it lives.
  class Busy {
   public:
    explicit Busy(IdleClock& clock) : clock_(clock) { clock_.Add(1); }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() { clock_.Add(-1); }

   private:
    IdleClock& clock_;
  };

  double IdleSeconds() const {
    const absl::MutexLock lock(&mutex_);
    return calls_ > 0 ? 0 : since_.Seconds();
  }

 private:
  void Add(int calls) {
    const absl::MutexLock lock(&mutex_);
    calls_ += calls;
    since_.Lap();
  }

  mutable absl::Mutex mutex_;
  int calls_ ABSL_GUARDED_BY(mutex_) = 0;
  Stopwatch since_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gpucmp
