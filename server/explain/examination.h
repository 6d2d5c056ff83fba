#pragma once

#include <vector>

#include "server/explain/lab.h"
#include "server/explain/subject.h"

namespace gpucmp {

// Completes the subjects' evidence: the crossover, SASS, occupancy, counters and the bound, or what
// is missing of those.
void Examine(const std::vector<Subject*>& subjects, Lab& lab);

}  // namespace gpucmp
