// Turns SIGINT, SIGTERM and SIGHUP into a cancelled call, so that what is finished can be saved.
#pragma once

#include <functional>

namespace gpucmp {

// Call it before any thread starts. A second signal ends the process at once.
void CatchInterrupts();

// The signal that was caught, or 0.
int InterruptSignal();

// While it lives, an interrupt calls `cancel` from another thread; one that came earlier calls it
// at once. Only one may live at a time.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> cancel);
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt();
};

}  // namespace gpucmp
