#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/job/number.h"

namespace gpucmp {

using NameLookup = absl::FunctionRef<absl::StatusOr<double>(const std::string&)>;

// The finite value of an expression of the job file, asking `lookup` for each name in it. An
// error's message is the cause alone; one from `lookup` is returned as it is.
absl::StatusOr<Number> Evaluate(absl::string_view text, NameLookup lookup);

// Whether `text` is a C identifier.
bool IsName(absl::string_view text);

// Whether expressions have a function of this name.
bool IsFunction(absl::string_view name);

}  // namespace gpucmp
