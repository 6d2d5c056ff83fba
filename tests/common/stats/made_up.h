// Results with samples that a test makes up.
#pragma once

#include <string>
#include <vector>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

inline constexpr double kFloorNs = 2800;

// Variants "a" and "b" on a GPU, with identical outputs and no rounds yet.
inline v1::Result TwoVariants() {
  v1::Result result;
  result.mutable_device()->set_kind(v1::Device::GPU);
  result.mutable_settings()->set_max_time_s(2);
  for (const char* name : {"a", "b"}) {
    v1::VariantResult& variant = *result.add_variants();
    variant.set_name(name);
    variant.set_status(v1::VariantResult::OK);
  }
  result.add_comparisons()->set_outputs(v1::Comparison::IDENTICAL);
  return result;
}

// Adds a quiet round in which the variants take these times.
inline void AddRound(v1::Result& result, const std::vector<double>& times_ns) {
  result.add_rounds()->mutable_telemetry()->set_sm_clock_mhz(1980);
  for (int index = 0; index < result.variants_size(); ++index) {
    if (result.variants(index).status() != v1::VariantResult::OK) continue;
    v1::Block& block = *result.mutable_variants(index)->add_blocks();
    block.set_canary_ns(20e3);
    block.add_floor_ns(kFloorNs);
    block.add_raw_ns(kFloorNs + times_ns[index]);
  }
}

inline v1::Result Steady(double a_ns, double b_ns) {
  v1::Result result = TwoVariants();
  for (int round = 0; round < 10; ++round) AddRound(result, {a_ns, b_ns});
  return result;
}

}  // namespace gpucmp
