// From pairs of times to verdicts. docs/comparing.md has the method.
#pragma once

#include <optional>
#include <vector>

#include "common/fleet/pairing.h"
#include "gpucmp/v1/diff.pb.h"

namespace gpucmp {

// One for each, with intervals that hold for all of them together.
std::vector<v1::Cohort> JudgeCohorts(const std::vector<PairedCohort>& cohorts,
                                     std::optional<double> threshold);

}  // namespace gpucmp
