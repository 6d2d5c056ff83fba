#pragma once

#include <map>
#include <string>

#include "common/job/scope.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// What a launch can be given, by name.
using Arguments = std::map<std::string, v1::ArgumentPlan>;

// Resolves the job's [data] for one variant. `plan` gets the buffers that the variant is given,
// and every output even if it is not: an output that nothing writes must be noticed.
absl::StatusOr<Arguments> PlanData(const v1::Job& job, const v1::Variant& variant, Scope& scope,
                                   v1::VariantPlan& plan);

}  // namespace gpucmp
