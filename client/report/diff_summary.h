#pragma once

#include <string>

#include "client/report/outline.h"
#include "gpucmp/v1/diff.pb.h"

namespace gpucmp {

// Such as "200 × NVIDIA H200, driver 580.178.04".
std::string CohortName(const v1::Cohort& cohort);

// The verdict and how it was reached, and then what has changed, with `most` lines of each kind.
Story TellDiff(const v1::Diff& diff, const std::string& title, size_t most);

}  // namespace gpucmp
