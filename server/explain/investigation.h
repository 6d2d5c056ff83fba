#pragma once

#include "server/explain/lab.h"
#include "server/explain/subject.h"

namespace gpucmp {

// Adds experiments and causes to the comparison of an examined pair that has a gap.
void Investigate(Pair pair, Lab& lab, v1::Comparison& comparison);

}  // namespace gpucmp
