#pragma once

#include <string>
#include <vector>

#include "server/explain/factor.h"

namespace gpucmp {

using Flags = std::vector<std::string>;

// Those of its options that match the pattern `kind`.
Flags FlagsOf(const Subject& subject, const std::string& kind);

std::string Join(const Flags& flags);

// What follows a flag's last "=".
std::string ValueOf(const std::string& flag);

// The flag that allows `most` registers a thread.
std::string RegisterLimit(v1::Api api, const std::string& most);

v1::VariantPlan With(const Subject& subject, const Flags& removed, const Flags& added);

// A factor that changes the slow one's flags.
Factor Change(const Pair& pair, v1::Cause::Kind kind, std::string tag, std::string summary,
              const Flags& removed, const Flags& added);

}  // namespace gpucmp
