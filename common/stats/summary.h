#pragma once

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// Computes all that follows from the result's blocks: disturbances, medians, intervals, verdicts.
// Comparisons keep what they say of outputs. It may be called again after more rounds.
//
// Every variant after the first is held against the first one that is OK, or against the very
// first if none before it is. If any variant is OK there must be two rounds or more.
void Summarize(v1::Result& result);

}  // namespace gpucmp
