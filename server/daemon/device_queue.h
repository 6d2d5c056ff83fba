#pragma once

#include <list>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "server/daemon/caller.h"

namespace gpucmp {

// Lets one caller at a time onto a device, in the order of arrival. Thread-safe.
class DeviceQueue {
 public:
  // Runs `work` in the caller's turn. Cancelled if the caller is gone before then.
  absl::Status InTurn(const Caller& caller, absl::FunctionRef<absl::Status()> work);

 private:
  using Line = std::list<const Caller*>;

  // The number of callers ahead, after waiting a little if there are any.
  ptrdiff_t Ahead(Line::iterator place);

  absl::Mutex mutex_;
  Line line_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gpucmp
