#include "common/fleet/pairing.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "absl/strings/str_cat.h"
#include "common/fleet/counterparts.h"
#include "common/fleet/noise.h"
#include "common/fleet/remarks.h"
#include "common/stats/estimate.h"

namespace gpucmp {
namespace {

using Column = std::vector<Sighting>;
using Outcome = Reading::Outcome;

// A reading's error is half of a 95% interval from few rounds.
constexpr double kErrorInDeviations = 2.2;

// What one kernel's readings on a model have in common.
struct Typical {
  Reading reading;
  double apart = 0;
  double reference = 0;
  bool repeatable = true;  // Most devices have the same outputs, as atomics on floats do not.
};

Typical TypicalOf(const Column& column, const TimerTraits& traits) {
  Typical typical{.reading = column[0].best()};
  std::vector<double> times;
  std::map<uint64_t, size_t> digests;
  for (const Sighting& sighting : column) {
    if (!sighting.best().sound()) continue;
    typical.reading = sighting.best();
    times.push_back(std::log(ResolvedTime(sighting.best(), traits)));
    ++digests[sighting.best().digest];
  }
  if (times.empty()) return typical;
  const auto& [digest, count] =
      *std::ranges::max_element(digests, {}, [](const auto& entry) { return entry.second; });
  typical.reading.digest = digest;
  typical.repeatable = 2 * count > times.size();
  typical.reading.ns = static_cast<float>(std::exp(Median(times)));
  typical.reading.error_ns *= static_cast<float>(MedianGain(times.size()));
  typical.apart = std::max(kDeviceDifference, times.size() < kFewestPeers ? 0 : Spread(times));
  typical.reference = typical.apart * MedianGain(times.size());
  return typical;
}

class Pairer {
 public:
  Pairer(const FleetTable& before, const FleetTable& after, Grouping grouping)
      : before_(before), after_(after), alone_(grouping == Grouping::kEachAlone) {}

  Pairing Pair() && {
    const std::vector<Column> earlier = before_.Columns();
    const std::vector<Column> later = after_.Columns();
    const std::vector<std::optional<uint32_t>> matches = MatchKernels(before_, after_);
    std::vector<bool> matched(earlier.size());
    for (uint32_t kernel = 0; kernel < later.size(); ++kernel) {
      const std::optional<uint32_t> match = matches[kernel];
      if (!match || earlier[*match].empty() || later[kernel].empty()) {
        const std::string why = WhyUnmatched(after_.kernels()[kernel], before_);
        for (const Sighting& sighting : later[kernel]) NoteNew(sighting, why, false);
        continue;
      }
      matched[*match] = true;
      PairKernel(earlier[*match], later[kernel]);
    }
    for (uint32_t kernel = 0; kernel < earlier.size() && !alone_; ++kernel) {
      if (matched[kernel]) continue;
      const std::string why = WhyUnmatched(before_.kernels()[kernel], after_);
      for (const Sighting& sighting : earlier[kernel]) NoteGone(sighting, why, false);
    }
    NoteEnvironments(before_, after_, twins_, environment_);
    v1::Diff& diff = pairing_.remarks;
    *diff.mutable_environment() = environment_.Fold();
    *diff.mutable_broken() = broken_.Fold();
    *diff.mutable_changed_outputs() = outputs_.Fold();
    *diff.mutable_missing_before() = new_.Fold();
    *diff.mutable_missing_after() = gone_.Fold();
    *diff.mutable_not_compared() = not_compared_.Fold();
    return std::move(pairing_);
  }

 private:
  void Note(Remarks& remarks, const std::string& text, const Sighting& later) {
    remarks.Add(text, labels_[later.first->kernel], after_.devices()[later.device].label);
  }

  // With `whole`, the other run lacks the device, which is said once for all its kernels.
  void NoteNew(const Sighting& sighting, const std::string& why, bool whole) {
    const Reading& reading = *sighting.first;
    if (reading.outcome == Outcome::kSkipped) return;
    if (reading.bad()) return NoteBad(nullptr, sighting);
    if (!whole) return Note(new_, why, sighting);
    new_.Add("the device is new", "", after_.devices()[sighting.device].label);
  }

  void NoteGone(const Sighting& sighting, const std::string& why, bool whole) {
    if (sighting.first->outcome == Outcome::kSkipped) return;
    pairing_.incomplete = true;
    gone_.Add(whole ? "the device has no results" : why,
              whole ? "" : earlier_labels_[sighting.first->kernel],
              before_.devices()[sighting.device].label);
  }

  // `earlier` is null where there is none.
  void NoteBad(const Reading* earlier, const Sighting& later) {
    const std::string& trouble = after_.trouble(*later.first);
    const bool known = earlier != nullptr && earlier->outcome == later.first->outcome;
    if (!known && (alone_ || later.first->outcome == Outcome::kWrong ||
                   (earlier != nullptr && earlier->outcome != Outcome::kSkipped)))
      return Note(broken_, trouble, later);
    pairing_.incomplete = true;
    Note(not_compared_, known ? "as before, " + trouble : trouble, later);
  }

  void PairKernel(const Column& earlier, const Column& later) {
    std::map<uint32_t, const Sighting*> unpaired;
    for (const Sighting& sighting : earlier) unpaired[sighting.device] = &sighting;
    std::vector<const Sighting*> own;
    for (const Sighting& sighting : later) {
      const std::optional<uint32_t> twin = twins_[sighting.device];
      const auto node = twin ? unpaired.extract(*twin) : decltype(unpaired)::node_type();
      own.push_back(node ? node.mapped() : nullptr);
    }
    const bool by_model = alone_ || unpaired.size() == earlier.size();
    const Typical typical = TypicalOf(earlier, after_.platform(later[0].device).traits);
    for (size_t index = 0; index < later.size(); ++index) {
      if (own[index] != nullptr) {
        Compare({own[index]->best(), 0, 0, typical.repeatable}, later[index]);
      } else if (by_model) {
        Compare(typical, later[index]);
      } else {
        NoteNew(later[index], "no result", !twins_[later[index].device]);
      }
    }
    if (by_model) return;
    for (const auto& [device, sighting] : unpaired)
      NoteGone(*sighting, "no result", !successors_[device]);
  }

  void Compare(const Typical& typical, const Sighting& later) {
    const Reading& from = typical.reading;
    const Reading& to = later.best();
    if (later.first->bad()) return NoteBad(&from, later);
    if (to.outcome == Outcome::kSkipped) {
      if (!from.ran()) return;
      pairing_.incomplete = true;
      return Note(gone_, after_.trouble(to), later);
    }
    if (!from.ran()) return Note(not_compared_, "before, " + before_.trouble(from), later);
    const std::string& source = before_.kernels()[from.kernel].digest;
    const FleetKernel& kernel = after_.kernels()[to.kernel];
    if (!source.empty() && !kernel.digest.empty() && source != kernel.digest)
      Note(environment_, "the job's file or sources", later);
    if (typical.repeatable && from.digest != 0 && to.digest != 0 && from.digest != to.digest)
      Note(outputs_, "not the same bits", later);
    if (from.sound() && to.sound()) return AddPair(typical, later);
    // A CPU is always shared, as for `run`.
    pairing_.incomplete |= !after_.platform(later.device).cpu;
    Note(not_compared_, to.sound() ? "before, " + before_.trouble(from) : after_.trouble(to),
         later);
  }

  void AddPair(const Typical& typical, const Sighting& later) {
    const auto [index, place] = PlaceOf(later.device);
    PairedCohort& cohort = pairing_.cohorts[index];
    const Reading& from = typical.reading;
    const Reading& to = later.best();
    // Kernels come one after the other.
    if (cohort.kernels.empty() || cohort.kernels.back().label != labels_[to.kernel])
      cohort.kernels.push_back({labels_[to.kernel], false, typical.apart, typical.reference, {}});
    PairedKernel& kernel = cohort.kernels.back();
    kernel.host_timed |= from.host_timed || to.host_timed;
    const double before_ns = ResolvedTime(from, cohort.platform.traits);
    const double after_ns = ResolvedTime(to, cohort.platform.traits);
    kernel.pairs.push_back(
        {place, before_ns, after_ns, std::log(after_ns / before_ns),
         std::hypot(from.error_ns / before_ns, to.error_ns / after_ns) / kErrorInDeviations,
         to.state});
  }

  // The device's cohort, and its place in that.
  std::pair<uint32_t, uint32_t> PlaceOf(uint32_t device) {
    std::optional<std::pair<uint32_t, uint32_t>>& place = places_[device];
    if (place) return *place;
    const std::optional<uint32_t> twin = twins_[device];
    const std::pair<uint32_t, int64_t> key = {
        alone_ ? device : after_.devices()[device].platform,
        twin ? int64_t{before_.devices()[*twin].platform} : -1};
    const auto [cohort, added] = cohorts_.try_emplace(key, pairing_.cohorts.size());
    if (added) pairing_.cohorts.push_back({after_.platform(device), {}, {}});
    std::vector<std::string>& devices = pairing_.cohorts[cohort->second].devices;
    devices.push_back(after_.devices()[device].label);
    return place.emplace(cohort->second, devices.size() - 1);
  }

  const FleetTable& before_;
  const FleetTable& after_;
  bool alone_;
  Twins twins_ = MatchDevices(before_, after_);
  Twins successors_ = MatchDevices(after_, before_);
  std::vector<std::string> labels_ = after_.KernelLabels();
  std::vector<std::string> earlier_labels_ = before_.KernelLabels();
  std::map<std::pair<uint32_t, int64_t>, uint32_t> cohorts_;
  std::vector<std::optional<std::pair<uint32_t, uint32_t>>> places_{after_.devices().size()};
  Remarks environment_, broken_, outputs_, new_, gone_, not_compared_;
  Pairing pairing_;
};

}  // namespace

Pairing PairUp(const FleetTable& before, const FleetTable& after, Grouping grouping) {
  return Pairer(before, after, grouping).Pair();
}

}  // namespace gpucmp
