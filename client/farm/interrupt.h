// Turns SIGINT, SIGTERM and SIGHUP into cancelled calls, so that what is finished can be saved.
#pragma once

#include <functional>
#include <list>

#include "absl/time/time.h"

namespace gpucmp {

// Call it before any thread starts. A second signal ends the process at once.
void CatchInterrupts();

// The signal that was caught, or 0.
int InterruptSignal();

// Cancels all calls from now on, as a signal does.
void AbandonCalls();

// Whether a signal or AbandonCalls() has come, after waiting up to `patience` for one.
bool Abandoned(absl::Duration patience = absl::ZeroDuration());

// While it lives, either calls `cancel` from another thread; one that came earlier calls it at
// once.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> cancel);
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt();

 private:
  std::list<std::function<void()>>::iterator entry_;
};

}  // namespace gpucmp
