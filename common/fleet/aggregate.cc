#include "common/fleet/aggregate.h"

#include <algorithm>
#include <map>

#include "common/fleet/noise.h"
#include "common/stats/estimate.h"

namespace gpucmp {
namespace {

KernelSummary Summarize(const std::vector<const Reading*>& readings, const TimerTraits& traits) {
  KernelSummary summary;
  summary.kernel = readings[0]->kernel;
  std::vector<double> times;
  std::vector<double> ratios;
  std::map<int, size_t> verdicts;
  for (const Reading* reading : readings) {
    if (!reading->sound()) continue;
    times.push_back(reading->ns);
    if (reading->ratio > 0) ratios.push_back(reading->ratio);
    ++verdicts[reading->verdict];
  }
  if (times.empty()) return summary;
  summary.devices = times.size();
  summary.median_ns = Median(times);
  summary.fastest_ns = std::ranges::min(times);
  summary.slowest_ns = std::ranges::max(times);
  if (times.size() >= kFewestPeers && summary.median_ns > traits.resolution_ns)
    summary.spread = Spread(times) / summary.median_ns;
  if (!ratios.empty()) summary.ratio = Median(ratios);
  for (const auto verdict :
       {v1::Comparison::SAME, v1::Comparison::FASTER, v1::Comparison::SLOWER}) {
    if (2 * verdicts[verdict] > times.size()) summary.verdict = verdict;
  }
  return summary;
}

}  // namespace

std::vector<PlatformSummary> Aggregate(const FleetTable& table) {
  std::vector<PlatformSummary> platforms(table.platforms().size());
  for (const FleetDevice& device : table.devices()) {
    PlatformSummary& summary = platforms[device.platform];
    summary.platform = device.platform;
    ++summary.devices;
    summary.hosts.push_back(device.host);
  }
  for (const std::vector<Sighting>& column : table.Columns()) {
    std::map<uint32_t, std::vector<const Reading*>> by_platform;
    for (const Sighting& sighting : column) {
      if (sighting.first->outcome != Reading::Outcome::kSkipped)
        by_platform[table.devices()[sighting.device].platform].push_back(&sighting.best());
    }
    for (const auto& [platform, readings] : by_platform)
      platforms[platform].kernels.push_back(
          Summarize(readings, table.platforms()[platform].traits));
  }
  std::ranges::stable_sort(platforms, std::greater(), &PlatformSummary::devices);
  return platforms;
}

}  // namespace gpucmp
