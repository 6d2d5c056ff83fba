#include "server/explain/bound.h"

#include <algorithm>
#include <cmath>

#include "common/stats/verdict.h"
#include "server/explain/subject.h"

namespace gpucmp {
namespace {

// A unit that is busy for less of the time does not set the pace.
constexpr double kBusy = 0.4;
constexpr double kWarp = 32;

double NsFor(double bytes, const v1::Device& device) {
  return device.peak_bytes_per_s() > 0 ? 1e9 * bytes / device.peak_bytes_per_s() : 0;
}

double Groups(const v1::Geometry& geometry) {
  return static_cast<double>(Product(geometry.threads())) /
         static_cast<double>(Product(geometry.group()));
}

}  // namespace

double Warps(const v1::Geometry& geometry) {
  return Groups(geometry) * std::ceil(static_cast<double>(Product(geometry.group())) / kWarp);
}

double Reach(const v1::Geometry& geometry, const v1::Device& device) {
  return std::min(Groups(geometry) / std::max(device.compute_units(), 1U), 1.0);
}

v1::Counters OnUsedUnits(const v1::VariantResult& variant, const v1::Device& device) {
  double reach = 0;
  for (const v1::LaunchRecord& launch : variant.launches()) {
    // The record of a loop has only its first geometry.
    if (!launch.setup())
      reach = std::max(reach, launch.count() > 1 ? 1 : Reach(launch.geometry(), device));
  }
  v1::Counters counters = variant.evidence().counters();
  if (reach == 0) return counters;
  counters.set_issue_ns(counters.issue_ns() / reach);
  counters.set_integer_ns(counters.integer_ns() / reach);
  counters.set_double_ns(counters.double_ns() / reach);
  counters.set_special_ns(counters.special_ns() / reach);
  counters.set_l1_ns(counters.l1_ns() / reach);
  return counters;
}

bool HasMoreToDo(const ArithmeticUnit& unit, const v1::Counters& ours, const v1::Counters& theirs,
                 double pace_ns) {
  return (ours.*unit.busy_ns)() > std::max(0.7 * pace_ns, 1.05 * (theirs.*unit.busy_ns)());
}

double DramNs(const v1::Counters& counters, const v1::Device& device) {
  return NsFor(counters.dram_bytes(), device);
}

v1::Evidence::Bound BoundOf(const v1::VariantResult& variant, const v1::Device& device) {
  const double ns = variant.median_ns();
  if (WaitsForHost(variant) || ns < LaunchCount(variant) * variant.floor_ns())
    return v1::Evidence::LAUNCH;
  if (!variant.evidence().has_counters())
    return NsFor(variant.work_bytes(), device) > kBusy * ns ? v1::Evidence::MEMORY
                                                            : v1::Evidence::BOUND_UNSPECIFIED;
  const v1::Counters counters = OnUsedUnits(variant, device);
  const double memory = std::max({DramNs(counters, device), counters.l1_ns(), counters.l2_ns()});
  const double arithmetic = std::max(
      {counters.issue_ns(), counters.integer_ns(), counters.double_ns(), counters.special_ns()});
  if (std::max(memory, arithmetic) > kBusy * ns)
    return memory > arithmetic ? v1::Evidence::MEMORY : v1::Evidence::ARITHMETIC;
  // Warps that end after a few instructions are started no faster than they end.
  return counters.instructions() < 8 * LaunchedThreads(variant) / kWarp ? v1::Evidence::LAUNCH
                                                                        : v1::Evidence::LATENCY;
}

}  // namespace gpucmp
