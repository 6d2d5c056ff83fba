#include "common/fleet/changes.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "common/fleet/noise.h"
#include "common/stats/estimate.h"

namespace gpucmp {
namespace {

using Change = v1::Change;

// The least standard deviations of a change between two runs, beyond the sampling error, in units
// of the device's precision: of one kernel on one device, of all kernels of a device alike, and of
// a kernel on all devices alike. tests/common/fleet/noise.txt has the measurements behind them.
constexpr double kPairNoise = 0.25;
constexpr double kDeviceNoise = 0.2;
constexpr double kSharedNoise = 0.1;
// The same for a short kernel, in units of the timers' resolution.
constexpr double kTimerNoise = 0.25;

// That noise has the heavy tails of Student's t with so many degrees of freedom.
constexpr double kTails = 6;

// With fewer steady pairs the noise cannot be estimated. The device may well be less steady than
// the one that was measured, so it is taken to be so many times as much.
constexpr size_t kFewestForNoise = 16;
constexpr double kCaution = 2;

// Kernels of one device that scatter by more than this have changed. To take that for noise would
// hide a change the better, the more kernels it touches.
constexpr double kMostNoiseOfKernels = 0.01;

// CoreSpread() needs so many values.
constexpr size_t kFewestForCore = 8;

// What the host's clock times can change by this factor from one process to the next.
constexpr double kHostFactor = 1.75;

// As between variants, an interval must clear this for a verdict.
constexpr double kLeastChange = 0.005;

// One diff in twenty may err: in any of three families, to either side.
constexpr double kRisk = 0.05 / 6;

// How many comparisons of each kind a whole diff makes.
struct Families {
  size_t kernels = 0;
  size_t devices = 0;
  size_t pairs = 0;
};

std::vector<double> ValuesOf(const PairedKernel& kernel, double TimePair::* field) {
  return {std::from_range, kernel.pairs | std::views::transform(field)};
}

double MedianOr0(const std::vector<double>& values) { return values.empty() ? 0 : Median(values); }

// Whether `pooled` already says what `own` would.
bool Covers(const Change& pooled, const Change& own) {
  return pooled.verdict() == own.verdict() && own.ratio_low() <= pooled.ratio() &&
         pooled.ratio() <= own.ratio_high() &&
         (pooled.gate() == own.gate() || pooled.gate() == Change::FAILED);
}

class Judge {
 public:
  Judge(const PairedCohort& paired, const Families& families, std::optional<double> threshold)
      : paired_(paired), families_(families), threshold_(threshold) {}

  v1::Cohort Run() && {
    cohort_.set_model(paired_.platform.model);
    cohort_.set_driver(paired_.platform.driver);
    cohort_.set_toolkit(paired_.platform.toolkit);
    cohort_.mutable_devices()->Assign(paired_.devices.begin(), paired_.devices.end());
    const auto by_model = [](const PairedKernel& kernel) { return kernel.apart > 0; };
    cohort_.set_pairing(std::ranges::none_of(paired_.kernels, by_model)  ? v1::Cohort::UUID
                        : std::ranges::all_of(paired_.kernels, by_model) ? v1::Cohort::MODEL
                                                                         : v1::Cohort::BOTH);
    EstimateNoise();
    JudgeKernels();
    JudgeDevices();
    JudgePairs();
    return std::move(cohort_);
  }

 private:
  struct Kernel {
    const PairedKernel& paired;
    double before_ns;
    double change;
    double sampling;
    bool steady;
    double noise;  // The standard deviation of one pair between runs.
  };

  void EstimateNoise() {
    std::vector<double> residuals;
    bool across_kernels = false;
    for (const PairedKernel& paired : paired_.kernels) {
      const double ns = Median(ValuesOf(paired, &TimePair::before_ns));
      const Kernel& kernel =
          kernels_.emplace_back(paired, ns, Median(ValuesOf(paired, &TimePair::change)),
                                Median(ValuesOf(paired, &TimePair::sampling)),
                                IsSteady(ns, paired.host_timed, traits_), 0);
      if (!kernel.steady) continue;
      const bool few = paired.pairs.size() < kFewestPeers;
      across_kernels |= few;
      for (const TimePair& pair : paired.pairs)
        residuals.push_back(pair.change - (few ? 0 : kernel.change));
    }
    cohort_.set_noise_assumed(residuals.size() < kFewestForNoise);
    caution_ = cohort_.noise_assumed() ? kCaution : 1;
    double seen = cohort_.noise_assumed() ? 0 : CoreSpread(residuals);
    if (across_kernels) seen = std::min(seen, kMostNoiseOfKernels);
    for (Kernel& kernel : kernels_) {
      const double least =
          caution_ * std::hypot(kPairNoise * traits_.precision,
                                kTimerNoise * traits_.resolution_ns / kernel.before_ns);
      const double own = kernel.paired.pairs.size() < kFewestForCore
                             ? 0
                             : CoreSpread(ValuesOf(kernel.paired, &TimePair::change));
      kernel.noise = std::max({std::hypot(least, kernel.paired.apart), seen, own});
    }
  }

  // `reach` is half of the interval, but for what no number of devices makes smaller. `kernel` is
  // null for a device as a whole.
  Change Assess(double change, double reach, const Kernel* kernel) const {
    const bool host_timed = kernel != nullptr && kernel->paired.host_timed;
    reach += std::log(std::max(traits_.process_factor, host_timed ? kHostFactor : 1));
    const double unresolved = kernel == nullptr ? 0 : traits_.resolution_ns / kernel->before_ns;
    const double least = std::log1p(std::max(kLeastChange, unresolved));
    Change made;
    if (kernel != nullptr) made.set_kernel(kernel->paired.label);
    made.set_host_timed(host_timed);
    made.set_ratio(std::exp(change));
    made.set_ratio_low(std::exp(change - reach));
    made.set_ratio_high(std::exp(change + reach));
    made.set_smallest(std::expm1(reach + least));
    made.set_verdict(change - reach > least    ? Change::SLOWER
                     : change + reach < -least ? Change::FASTER
                                               : Change::NOT_SHOWN);
    if (!threshold_) return made;
    const double allowed = std::log1p(*threshold_);
    const bool coarse = host_timed || unresolved > *threshold_;
    made.set_gate(change - reach > std::max(least, allowed)    ? Change::FAILED
                  : change + reach <= allowed                  ? Change::PASSED
                  : coarse && made.verdict() != Change::SLOWER ? Change::OUT_OF_REACH
                                                               : Change::UNDECIDED);
    return made;
  }

  void JudgeKernels() {
    const double normal = Reach(kRisk, families_.kernels, kNormal);
    const double heavy = Reach(kRisk, families_.kernels, kTails);
    std::vector<double> smallest;
    std::vector<double> smallest_of_all;
    for (const Kernel& kernel : kernels_) {
      const std::vector<TimePair>& pairs = kernel.paired.pairs;
      const auto count = static_cast<double>(pairs.size());
      // A median has lighter tails than its values.
      const double expected = std::hypot(
          normal * kernel.sampling, Reach(kRisk, families_.kernels, kTails * count) * kernel.noise);
      // Devices that disagree say nothing of their model.
      const double seen =
          Spread(ValuesOf(kernel.paired, &TimePair::change)) *
          (pairs.size() < kFewestPeers ? normal : Reach(kRisk, families_.kernels, count - 1));
      const double reach = std::hypot(std::max(expected, seen) * MedianGain(pairs.size()),
                                      heavy * caution_ * kSharedNoise * traits_.precision,
                                      normal * kernel.paired.reference);
      Change& change = *cohort_.add_kernels() = Assess(kernel.change, reach, &kernel);
      change.set_pairs(pairs.size());
      change.set_before_ns(kernel.before_ns);
      change.set_after_ns(Median(ValuesOf(kernel.paired, &TimePair::after_ns)));
      if (pairs.size() == 1) Place(pairs[0], change);
      if (kernel.steady) smallest.push_back(change.smallest());
      smallest_of_all.push_back(change.smallest());
    }
    cohort_.set_smallest_of_kernel(Median(smallest.empty() ? smallest_of_all : smallest));
  }

  void Place(const TimePair& pair, Change& change) const {
    change.set_device(paired_.devices[pair.device]);
    change.set_state(Describe(pair.state));
  }

  void JudgeDevices() {
    struct Device {
      std::vector<double> changes;
      std::vector<double> residuals;  // Less each kernel's change.
      double variance = 0;            // The sums over its kernels.
      double apart = 0;
      const TimePair* last = nullptr;
    };
    std::vector<Device> devices(paired_.devices.size());
    for (const Kernel& kernel : kernels_) {
      if (!kernel.steady) continue;
      for (const TimePair& pair : kernel.paired.pairs) {
        Device& device = devices[pair.device];
        device.changes.push_back(pair.change);
        device.residuals.push_back(pair.change - kernel.change);
        device.variance += kernel.noise * kernel.noise + pair.sampling * pair.sampling;
        device.apart += std::hypot(kernel.paired.apart, kernel.paired.reference);
        device.last = &pair;
      }
    }
    std::erase_if(devices, [](const Device& own) { return own.changes.size() < kFewestPooled; });
    std::vector<double> beyond;
    beyond.reserve(devices.size());
    for (const Device& device : devices) beyond.push_back(InnerMean(device.residuals));
    const double seen = beyond.size() < kFewestForCore ? 0 : CoreSpread(beyond);
    const bool has_peers = std::ranges::any_of(
        kernels_, [](const Kernel& kernel) { return kernel.paired.pairs.size() >= 3; });
    const double normal = Reach(kRisk, families_.devices, kNormal);
    const double heavy = Reach(kRisk, families_.devices, kTails);
    std::vector<double> smallest;
    for (const auto& [device, residual] : std::views::zip(devices, beyond)) {
      const auto count = static_cast<double>(device.changes.size());
      // Without peers, only its kernels' agreement shows that the device is the cause.
      const double disagreement = has_peers ? 0 : Spread(device.changes) / std::sqrt(count);
      const double reach =
          std::hypot(heavy * std::max(seen, caution_ * kDeviceNoise * traits_.precision),
                     normal * std::max(std::sqrt(device.variance) / count, disagreement),
                     normal * device.apart / count);
      Change change =
          Assess(has_peers ? InnerMean(device.changes) : Median(device.changes), reach, nullptr);
      smallest.push_back(change.smallest());
      if (has_peers && change.gate() == Change::UNDECIDED)
        cohort_.set_undecided_devices(cohort_.undecided_devices() + 1);
      if (change.verdict() == Change::NOT_SHOWN || (has_peers && std::abs(residual) <= reach))
        continue;
      change.set_pairs(device.changes.size());
      Place(*device.last, change);
      devices_[device.last->device] = *cohort_.add_exceptions() = change;
    }
    cohort_.set_smallest_of_device(MedianOr0(smallest));
  }

  void JudgePairs() {
    const double normal = Reach(kRisk, families_.pairs, kNormal);
    const double heavy = Reach(kRisk, families_.pairs, kTails);
    std::vector<double> smallest;
    for (const auto& [kernel, pooled] : std::views::zip(kernels_, cohort_.kernels())) {
      if (kernel.paired.pairs.size() == 1) continue;
      const auto reach = [&](double sampling) {
        return std::hypot(normal * sampling, heavy * kernel.noise,
                          normal * kernel.paired.reference);
      };
      if (kernel.steady) smallest.push_back(Assess(0, reach(kernel.sampling), &kernel).smallest());
      for (const TimePair& pair : kernel.paired.pairs) {
        if (std::abs(pair.change) <= heavy * kernel.noise) continue;
        Change change = Assess(pair.change, reach(pair.sampling), &kernel);
        if (change.verdict() == Change::NOT_SHOWN || Covers(pooled, change) ||
            (devices_.contains(pair.device) && Covers(devices_.at(pair.device), change)))
          continue;
        change.set_pairs(1);
        change.set_before_ns(pair.before_ns);
        change.set_after_ns(pair.after_ns);
        Place(pair, change);
        *cohort_.add_exceptions() = std::move(change);
      }
    }
    cohort_.set_smallest_of_pair(MedianOr0(smallest));
  }

  const PairedCohort& paired_;
  const TimerTraits& traits_ = paired_.platform.traits;
  Families families_;
  std::optional<double> threshold_;
  double caution_ = 1;
  std::vector<Kernel> kernels_;
  std::map<uint32_t, Change> devices_;  // Those that changed as a whole.
  v1::Cohort cohort_;
};

}  // namespace

std::vector<v1::Cohort> JudgeCohorts(const std::vector<PairedCohort>& cohorts,
                                     std::optional<double> threshold) {
  Families families;
  for (const PairedCohort& cohort : cohorts) {
    families.kernels += cohort.kernels.size();
    families.devices += cohort.devices.size();
    for (const PairedKernel& kernel : cohort.kernels) families.pairs += kernel.pairs.size();
  }
  std::vector<v1::Cohort> judged;
  judged.reserve(cohorts.size());
  for (const PairedCohort& cohort : cohorts)
    judged.push_back(Judge(cohort, families, threshold).Run());
  return judged;
}

}  // namespace gpucmp
