#include "server/daemon/device_queue.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"

namespace gpucmp {

absl::Status DeviceQueue::InTurn(const Caller& caller, absl::FunctionRef<absl::Status()> work) {
  mutex_.Lock();
  const auto place = line_.insert(line_.end(), &caller);
  mutex_.Unlock();
  const absl::Cleanup leave = [&] {
    const absl::MutexLock lock(&mutex_);
    line_.erase(place);
  };
  ptrdiff_t told = 0;
  while (const ptrdiff_t ahead = Ahead(place)) {
    if (caller.gone()) return absl::CancelledError("cancelled");
    if (std::exchange(told, ahead) != ahead) {
      caller.progress(
          absl::StrCat("waiting for ", Plural(static_cast<double>(ahead), "other job")));
    }
  }
  return work();
}

ptrdiff_t DeviceQueue::Ahead(Line::iterator place) {
  const absl::MutexLock lock(&mutex_);
  const auto first = [&] { return line_.begin() == place; };
  mutex_.AwaitWithTimeout(absl::Condition(&first), absl::Milliseconds(50));
  return std::distance(line_.begin(), place);
}

}  // namespace gpucmp
