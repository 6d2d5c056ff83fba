#include "common/fleet/outliers.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "common/fleet/noise.h"
#include "common/stats/estimate.h"

namespace gpucmp {
namespace {

// Smaller distances from the peers are not worth an operator's time.
constexpr double kLeastOfDevice = 0.02;
constexpr double kLeastOfKernel = 0.04;

// The repeat is a single comparison, so it need not reach as far as the first reading.
constexpr double kRepeatShare = 0.75;

// The chances that a fleet of sound GPUs has one beyond the limit.
constexpr double kRiskOfDevice = 0.03;
constexpr double kRiskOfKernel = 0.005;

// Values further than so many spreads from the median are no part of the usual scatter.
constexpr double kFarSpreads = 3;

constexpr size_t kMostRepeatsOfDevice = 3;

// Even among many peers, single kernels stray further than a normal distribution would.
constexpr double kMostFreedom = 30;

// How far one reading lies above the median of its peers.
struct Distance {
  const Sighting* sighting;
  double median;
  double limit;
  bool steady;
  double first;

  bool repeated() const { return sighting->repeat != nullptr && sighting->repeat->sound(); }
  double again() const { return std::log(std::max(sighting->repeat->ns, 1.0F)) - median; }
};

struct Suspect {
  uint32_t device;
  double worst;
  std::optional<double> whole;  // Its pooled distance, if that stands out,
  double whole_limit;
  std::vector<Distance> typical;  // and the readings that are to confirm it.
  std::vector<Distance> kernels;  // Those that stand out by themselves, the worst first.
};

using Distances = std::map<uint32_t, std::vector<Distance>>;  // By device.

Distances Measure(const std::vector<std::vector<Sighting>>& columns,
                  const std::vector<bool>& is_peer, const TimerTraits& traits, size_t readings) {
  Distances distances;
  for (const std::vector<Sighting>& column : columns) {
    std::vector<const Sighting*> peers;
    std::vector<double> times;
    for (const Sighting& sighting : column) {
      const Reading& reading = *sighting.first;
      if (!is_peer[sighting.device] || !reading.sound() || reading.host_timed) continue;
      peers.push_back(&sighting);
      times.push_back(std::log(ResolvedTime(reading, traits)));
    }
    if (peers.size() < kFewestPeers) continue;
    const double median = Median(times);
    const double ns = std::exp(median);
    const double freedom = std::min(static_cast<double>(peers.size() - 1), kMostFreedom);
    // The floor is no estimate, so few peers do not make it less sure.
    const double limit =
        std::max({kLeastOfKernel, Reach(kRiskOfKernel, readings, freedom) * Spread(times),
                  std::log1p(2 * traits.resolution_ns / ns)});
    for (size_t peer = 0; peer < peers.size(); ++peer) {
      distances[peers[peer]->device].push_back({peers[peer], median,
                                                limit + peers[peer]->first->error_ns / ns,
                                                IsSteady(ns, false, traits), times[peer] - median});
    }
  }
  return distances;
}

std::map<uint32_t, double> Pool(const Distances& distances) {
  std::map<uint32_t, double> pooled;
  for (const auto& [device, own] : distances) {
    std::vector<double> steady;
    for (const Distance& distance : own) {
      if (distance.steady) steady.push_back(distance.first);
    }
    if (steady.size() >= kFewestPooled) pooled[device] = InnerMean(steady);
  }
  return pooled;
}

// Spread() of few values is too unsure to go by, so it only picks those for an ordinary standard
// deviation.
double LimitOf(const std::map<uint32_t, double>& pooled, size_t devices) {
  if (pooled.size() < kFewestPeers) return std::numeric_limits<double>::infinity();
  std::vector<double> values(std::from_range, std::views::values(pooled));
  const double median = Median(values);
  const double far = std::max(kLeastOfDevice, kFarSpreads * Spread(values));
  std::erase_if(values, [&](double value) { return std::abs(value - median) > far; });
  const auto freedom = static_cast<double>(values.size() - 1);
  return std::max(kLeastOfDevice,
                  Reach(kRiskOfDevice, devices, freedom) * StandardDeviation(values));
}

// Of those that are at least as slow, since a fault of the memory spares other kernels.
std::vector<Distance> MostTypical(std::vector<Distance> own, double pooled) {
  std::erase_if(own, [](const Distance& distance) { return !distance.steady; });
  std::ranges::stable_sort(own, {}, [&](const Distance& distance) {
    return std::pair(distance.first < pooled, std::abs(distance.first - pooled));
  });
  own.resize(kMostRepeatsOfDevice);
  return own;
}

// Adds those of the platform's devices that stand out, and returns how many it has judged.
size_t FindSuspects(const FleetTable& table, const std::vector<std::vector<Sighting>>& columns,
                    uint32_t platform, std::vector<Suspect>& suspects) {
  const std::vector<FleetDevice>& devices = table.devices();
  // A driver may make the difference, so others count only where too few have this one.
  const bool few =
      std::cmp_less(std::ranges::count(devices, platform, &FleetDevice::platform), kFewestPeers);
  std::vector<bool> is_peer;
  size_t readings = 0;
  for (const FleetDevice& device : devices) {
    is_peer.push_back(
        device.platform == platform ||
        (few && table.platforms()[device.platform].model == table.platforms()[platform].model));
    readings += device.readings.size();
  }
  const Distances distances =
      Measure(columns, is_peer, table.platforms()[platform].traits, readings);
  const std::map<uint32_t, double> pooled = Pool(distances);
  const double limit = LimitOf(pooled, devices.size());
  size_t judged = 0;
  for (const auto& [device, own] : distances) {
    if (devices[device].platform != platform) continue;
    ++judged;
    Suspect suspect{device, 0, std::nullopt, limit, {}, {}};
    if (pooled.contains(device) && pooled.at(device) > limit) {
      suspect.whole = suspect.worst = pooled.at(device);
      suspect.typical = MostTypical(own, suspect.worst);
    }
    for (const Distance& distance : own) {
      if (distance.first - suspect.worst > distance.limit) suspect.kernels.push_back(distance);
    }
    std::ranges::stable_sort(suspect.kernels, std::greater(), &Distance::first);
    if (!suspect.kernels.empty()) suspect.worst = suspect.kernels[0].first;
    if (suspect.worst > 0) suspects.push_back(std::move(suspect));
  }
  return judged;
}

std::optional<Outlier> Confirm(const Suspect& suspect) {
  std::vector<double> again;
  GpuState state;
  for (const Distance& distance : suspect.typical) {
    if (!distance.repeated()) continue;
    again.push_back(distance.again());
    state = distance.sighting->repeat->state;
  }
  if (suspect.whole && !again.empty() && Median(again) > kRepeatShare * suspect.whole_limit) {
    return Outlier{suspect.device,          std::nullopt, 0, std::exp(*suspect.whole),
                   std::exp(Median(again)), state};
  }
  std::optional<Outlier> outlier;
  for (const Distance& distance : suspect.kernels) {
    if (!distance.repeated() || distance.again() <= kRepeatShare * distance.limit) continue;
    const Reading& repeat = *distance.sighting->repeat;
    if (!outlier) {
      outlier = {
          suspect.device, repeat.kernel, 0, std::exp(distance.first), std::exp(distance.again()),
          repeat.state};
    }
    ++outlier->kernels;
  }
  return outlier;
}

}  // namespace

Screening Screen(const FleetTable& table) {
  Screening screening;
  const std::vector<std::vector<Sighting>> columns = table.Columns();
  std::vector<Suspect> suspects;
  for (uint32_t platform = 0; platform < table.platforms().size(); ++platform) {
    if (!table.platforms()[platform].cpu)
      screening.judged += FindSuspects(table, columns, platform, suspects);
  }
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::worst);
  // The choice rests on first readings alone, so it is the same once the repeats are in.
  std::set<size_t> chosen;
  for (const Suspect& suspect : suspects) {
    std::vector<Distance> asked = suspect.typical;
    asked.append_range(suspect.kernels | std::views::take(kMostRepeatsOfDevice));
    for (const Distance& distance : asked) {
      const size_t result = distance.sighting->first->result;
      if (chosen.size() < kMostSuspects && chosen.insert(result).second &&
          distance.sighting->repeat == nullptr)
        screening.suspects.push_back(result);
    }
    if (const std::optional<Outlier> outlier = Confirm(suspect)) {
      screening.outliers.push_back(*outlier);
    } else if (!std::ranges::all_of(asked, &Distance::repeated)) {
      ++screening.unconfirmed;
    }
  }
  std::ranges::sort(screening.suspects);
  std::ranges::stable_sort(screening.outliers, std::greater(), &Outlier::ratio);
  return screening;
}

}  // namespace gpucmp
