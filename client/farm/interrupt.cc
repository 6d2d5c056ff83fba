#include "client/farm/interrupt.h"

#include <csignal>
#include <cstdlib>
#include <thread>
#include <utility>

#include "absl/synchronization/mutex.h"

namespace gpucmp {
namespace {

struct State {
  absl::Mutex mutex;
  int signal ABSL_GUARDED_BY(mutex) = 0;
  bool abandoned ABSL_GUARDED_BY(mutex) = false;
  std::list<std::function<void()>> cancels ABSL_GUARDED_BY(mutex);
};

State& GetState() {
  static auto* const state = new State;
  return *state;
}

void Watch(sigset_t signals) {
  State& state = GetState();
  for (int signal = 0; sigwait(&signals, &signal) == 0;) {
    if (const absl::MutexLock lock(&state.mutex); std::exchange(state.signal, signal) != 0)
      std::_Exit(128 + signal);
    AbandonCalls();
  }
}

}  // namespace

void CatchInterrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // nohup and a shell's background jobs ask for some to be ignored.
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(Watch, signals).detach();
}

int InterruptSignal() {
  State& state = GetState();
  const absl::MutexLock lock(&state.mutex);
  return state.signal;
}

void AbandonCalls() {
  State& state = GetState();
  const absl::MutexLock lock(&state.mutex);
  state.abandoned = true;
  for (const std::function<void()>& cancel : state.cancels) cancel();
}

bool Abandoned(absl::Duration patience) {
  State& state = GetState();
  const absl::MutexLock lock(&state.mutex);
  return patience == absl::ZeroDuration()
             ? state.abandoned
             : state.mutex.AwaitWithTimeout(absl::Condition(&state.abandoned), patience);
}

OnInterrupt::OnInterrupt(std::function<void()> cancel) {
  State& state = GetState();
  const absl::MutexLock lock(&state.mutex);
  entry_ = state.cancels.insert(state.cancels.end(), std::move(cancel));
  if (state.abandoned) (*entry_)();
}

OnInterrupt::~OnInterrupt() {
  State& state = GetState();
  const absl::MutexLock lock(&state.mutex);
  state.cancels.erase(entry_);
}

}  // namespace gpucmp
