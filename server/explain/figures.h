#pragma once

#include <string>

#include "server/explain/subject.h"

namespace gpucmp {

// The figures that bear on a kind of cause, as a sentence; empty where there are none.
std::string FiguresFor(v1::Cause::Kind kind, const Pair& pair);

}  // namespace gpucmp
