#include "server/daemon/device/worker_pool.h"

#include <algorithm>

#include "common/status_macros.h"

namespace gpucmp {

absl::StatusOr<WorkerProcess*> WorkerPool::Get(const WorkerSpec& spec) {
  if (const auto known = Find(spec); known != warm_.end()) {
    warm_.splice(warm_.begin(), warm_, known);
  } else {
    ASSIGN_OR_RETURN(std::unique_ptr<WorkerProcess> worker,
                     WorkerProcess::Start(spec, cache_folder_));
    warm_.push_front(std::move(worker));
    Recount();
  }
  return warm_.front().get();
}

void WorkerPool::Adopt(WorkerPool& other) {
  while (!other.warm_.empty() && Find(other.warm_.front()->spec()) == warm_.end())
    warm_.splice(warm_.end(), other.warm_, other.warm_.begin());
  Recount();
  other.Recount();
}

void WorkerPool::Retire(WorkerProcess* worker) {
  const auto place = Find(worker->spec());
  if (worker->End()) {
    warm_.erase(place);
  } else {
    stuck_.splice(stuck_.end(), warm_, place);
  }
  Recount();
}

void WorkerPool::Keep(size_t count) {
  while (warm_.size() > count) Retire(warm_.back().get());
}

void WorkerPool::RetireIdle(double seconds) {
  while (!warm_.empty() && warm_.back()->IdleSeconds() >= seconds) Retire(warm_.back().get());
  stuck_.remove_if([](const auto& worker) { return worker->End(); });
  Recount();
}

WorkerPool::Workers::iterator WorkerPool::Find(const WorkerSpec& spec) {
  return std::ranges::find_if(warm_, [&](const auto& worker) { return worker->spec() == spec; });
}

void WorkerPool::Recount() {
  stuck_pid_ = stuck_.empty() ? 0 : stuck_.front()->pid();
  size_ = static_cast<int>(warm_.size() + stuck_.size());
}

}  // namespace gpucmp
