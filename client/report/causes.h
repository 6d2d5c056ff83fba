#pragma once

#include <string>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// The lines of `explain` that follow a verdict: each cause with its proof and its fix, or why plain
// timers show a gap that is not there.
std::string Why(const v1::Result& result, const v1::Comparison& comparison);

// Every experiment with what came of it; nothing if there were none.
std::string RenderExperiments(const v1::Result& result);

// What plain timers would have shown.
std::string RenderPlainTimes(const v1::Result& result);

}  // namespace gpucmp
