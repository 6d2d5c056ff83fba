#pragma once

#include <vector>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// Computes all that follows from the result's blocks: disturbances, medians, intervals, verdicts.
// Comparisons keep what they say of outputs. It may be called again after more rounds.
//
// Every variant after the first is held against the first one that is OK, or against the very
// first if none before it is. If any variant is OK there must be two rounds or more.
void Summarize(v1::Result& result);

// The blocks that count. A disturbed result has no others to offer, so all of its blocks do.
std::vector<const v1::Block*> CountedBlocks(const v1::Result& result,
                                            const v1::VariantResult& variant);

}  // namespace gpucmp
