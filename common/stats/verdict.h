#pragma once

#include <string>

#include "common/stats/estimate.h"
#include "common/stats/timer.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// In one run, without the set-up.
double LaunchedThreads(const v1::VariantResult& variant);
double LaunchCount(const v1::VariantResult& variant);

// Whether its launches run as fast as the host makes them.
bool WaitsForHost(const v1::VariantResult& variant);

// What the interval of the variant's time less the baseline's shows.
v1::Comparison::Verdict JudgeTimes(const Estimate& difference, double baseline_ns,
                                   const TimerTraits& traits);

// Why the two variants' times say nothing about each other; empty if they do.
std::string Obstacle(const v1::VariantResult& baseline, const v1::VariantResult& variant,
                     v1::Comparison::Outputs outputs);

enum class Gate { kPassed, kSlower, kUndecided };

// Whether the variant is slower by more than `threshold`, a share of the baseline's time.
Gate JudgeThreshold(const v1::Result& result, const v1::Comparison& comparison, double threshold);

// Whether the pair ran without error and did different work.
bool UnequalWork(const v1::Result& result, const v1::Comparison& comparison);

// The variant with this name; one with no status if there is none.
const v1::VariantResult& VariantNamed(const v1::Result& result, const std::string& name);

}  // namespace gpucmp
