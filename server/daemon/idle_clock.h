#pragma once

#include <mutex>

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
    const std::scoped_lock lock(mutex_);
    return calls_ > 0 ? 0 : since_.Seconds();
  }

 private:
  void Add(int calls) {
    const std::scoped_lock lock(mutex_);
    calls_ += calls;
    since_.Lap();
  }

  mutable std::mutex mutex_;
  int calls_ = 0;
  Stopwatch since_;
};

}  // namespace gpucmp
