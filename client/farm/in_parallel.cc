#include "client/farm/in_parallel.h"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace gpucmp {

void ForEachHost(size_t hosts, absl::FunctionRef<void(size_t)> each) {
  constexpr rlim_t kOwnDescriptors = 64;
  constexpr rlim_t kHostsDescriptors = 3;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const size_t most = std::clamp<rlim_t>(
      (std::max(limit.rlim_cur, kOwnDescriptors) - kOwnDescriptors) / kHostsDescriptors, 1, 512);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t host = next++; host < hosts; host = next++) each(host);
  };
  std::vector<std::jthread> threads;
  while (threads.size() + 1 < std::min(hosts, most)) threads.emplace_back(work);
  work();
}

}  // namespace gpucmp
