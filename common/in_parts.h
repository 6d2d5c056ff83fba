#pragma once

#include <algorithm>
#include <cstdint>
#include <future>
#include <thread>
#include <vector>

namespace gpucmp {

// Shares the numbers below `count` among threads, each of which is worth starting for `least` of
// them. Returns what `work(first, end)` gives for each part, in order.
template <typename Work>
auto InParts(uint64_t count, uint64_t least, const Work& work) {
  using Result = decltype(work(count, count));
  const uint64_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
  const uint64_t share = std::max(least, (count + threads - 1) / threads);
  std::vector<std::future<Result>> parts;
  for (uint64_t first = 0; first < count; first += share) {
    parts.push_back(std::async(first == 0 ? std::launch::deferred : std::launch::async,
                               std::cref(work), first, std::min(first + share, count)));
  }
  std::vector<Result> results(parts.size());
  std::ranges::transform(parts, results.begin(), &std::future<Result>::get);
  return results;
}

}  // namespace gpucmp
