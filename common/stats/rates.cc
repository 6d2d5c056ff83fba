#include "common/stats/rates.h"

namespace gpucmp {

double ResolvedNs(const v1::Result& result, const v1::VariantResult& variant) {
  return variant.median_ns() > result.conditions().resolution_ns() ? variant.median_ns() : 0;
}

double PeakOf(const v1::Device& device, const std::string& limit) {
  if (limit.empty() || limit == "memory") return device.peak_bytes_per_s();
  return device.peaks().contains(limit) ? device.peaks().at(limit) : 0;
}

std::optional<Rate> RateOf(const v1::Result& result, const v1::VariantResult& variant) {
  const double ns = ResolvedNs(result, variant);
  if (ns == 0) return std::nullopt;
  if (variant.work_steps() > 0) return Rate{ns / variant.work_steps(), "ns/step", std::nullopt};
  const std::string& limit = result.definition().work().limit();
  const bool of_bytes = limit.empty() || limit == "memory" || limit == "local";
  const auto rate = [&](double amount, const char* unit, bool bounded) {
    const double peak = bounded ? PeakOf(result.device(), limit) : 0;
    return Rate{amount / ns, unit,
                peak > 0 ? std::optional(1e9 * amount / ns / peak) : std::nullopt};
  };
  if (variant.work_bytes() > 0 && of_bytes) return rate(variant.work_bytes(), "GB/s", true);
  if (variant.work_operations() > 0) return rate(variant.work_operations(), "Gop/s", !of_bytes);
  if (variant.work_flops() > 0) return rate(variant.work_flops(), "GFLOP/s", !of_bytes);
  if (variant.work_bytes() > 0) return rate(variant.work_bytes(), "GB/s", false);
  return std::nullopt;
}

}  // namespace gpucmp
