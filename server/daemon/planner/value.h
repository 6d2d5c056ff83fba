#pragma once

#include "server/daemon/planner/layout.h"

namespace gpucmp {

// What a kernel of `api` is given for an entry of [data] that is no buffer.
absl::StatusOr<v1::Value> PlanValue(const v1::Data& data, v1::Api api, Scope& scope);

// Whether that value follows `name`.
bool ValueUses(const v1::Data& data, const std::string& name);

}  // namespace gpucmp
