#include "server/explain/bound.h"

#include <algorithm>

#include "common/stats/verdict.h"

namespace gpucmp {
namespace {

// A unit that is busy for less of the time does not set the pace.
constexpr double kBusy = 0.4;

double NsFor(double bytes, const v1::Device& device) {
  return device.peak_bytes_per_s() > 0 ? 1e9 * bytes / device.peak_bytes_per_s() : 0;
}

}  // namespace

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
  const v1::Counters& counters = variant.evidence().counters();
  const double memory = std::max({DramNs(counters, device), counters.l1_ns(), counters.l2_ns()});
  const double arithmetic = std::max(
      {counters.issue_ns(), counters.integer_ns(), counters.double_ns(), counters.special_ns()});
  if (std::max(memory, arithmetic) > kBusy * ns)
    return memory > arithmetic ? v1::Evidence::MEMORY : v1::Evidence::ARITHMETIC;
  // Warps that end after a few instructions are started no faster than they end.
  return counters.instructions() < 8 * LaunchedThreads(variant) / 32 ? v1::Evidence::LAUNCH
                                                                     : v1::Evidence::LATENCY;
}

}  // namespace gpucmp
