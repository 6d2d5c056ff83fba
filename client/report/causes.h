#pragma once

#include <string>
#include <vector>

#include "client/report/table.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

struct Reason {
  std::string label;  // Such as "Why:" or "Fix:". Empty for the proof of the reasons before it.
  std::string text;
};

// The lines of `explain` that follow a verdict: each cause with its proof and its fix, or why plain
// timers show a gap that is not there.
std::vector<Reason> Why(const v1::Result& result, const v1::Comparison& comparison);

// Every experiment with what came of it.
Table ExperimentsTable(const v1::Result& result);

// What plain timers would have shown.
Table PlainTimesTable(const v1::Result& result);

}  // namespace gpucmp
