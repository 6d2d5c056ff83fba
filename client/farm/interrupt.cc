#include "client/farm/interrupt.h"

#include <csignal>
#include <cstdlib>
#include <thread>

#include "absl/synchronization/mutex.h"

namespace gpucmp {
namespace {

struct State {
  absl::Mutex mutex;
  int signal ABSL_GUARDED_BY(mutex) = 0;
  std::function<void()> cancel ABSL_GUARDED_BY(mutex);
};

State& GetState() {
  static auto* const state = new State;
  return *state;
}

void Watch(sigset_t signals) {
  State& state = GetState();
  for (int signal = 0; sigwait(&signals, &signal) == 0;) {
    const absl::MutexLock lock(&state.mutex);
    if (state.signal != 0) std::_Exit(128 + signal);
    state.signal = signal;
    if (state.cancel) state.cancel();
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

OnInterrupt::OnInterrupt(std::function<void()> cancel) {
  State& state = GetState();
  const absl::MutexLock lock(&state.mutex);
  state.cancel = std::move(cancel);
  if (state.signal != 0) state.cancel();
}

OnInterrupt::~OnInterrupt() {
  State& state = GetState();
  const absl::MutexLock lock(&state.mutex);
  state.cancel = nullptr;
}

}  // namespace gpucmp
