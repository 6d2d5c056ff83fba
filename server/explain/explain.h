// Finds why variants differ. All here is a pure function of the results that `run` returns, so it
// works alike on a device and on recorded results.
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Runs a plan. `doing` says in a few words what for.
using RunPlan =
    absl::FunctionRef<absl::StatusOr<v1::Result>(v1::Plan& plan, const std::string& doing)>;

// Adds evidence, experiments and causes to `result`, which is that of `plan`. It fails only when
// `run` is cancelled; other failures become part of the answer.
absl::Status Explain(const v1::Plan& plan, RunPlan run, v1::Result& result);

}  // namespace gpucmp
