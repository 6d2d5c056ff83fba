#pragma once

#include <optional>

#include "absl/status/status.h"
#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

enum class Exit { kOk = 0, kFinding = 1, kBadInput = 2, kIncomplete = 3 };

// Where both apply, the lower one that is not kOk.
Exit Combine(Exit a, Exit b);

Exit ExitFor(const absl::Status& status);
Exit ExitFor(const v1::Failure& failure);

// `threshold` is the share of the baseline's time by which a variant may be slower.
Exit ExitFor(const v1::Run& run, std::optional<double> threshold);

// The part of that which is due to one variant, or to its comparison with the baseline.
Exit ExitFor(const v1::Result& result, const v1::VariantResult& variant,
             std::optional<double> threshold);

}  // namespace gpucmp
