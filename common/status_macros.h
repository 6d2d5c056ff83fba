#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Returns from the calling function if `expression`, an absl::Status, is an error.
#define RETURN_IF_ERROR(expression)                             \
  do {                                                          \
    if (absl::Status failure_ = (expression); !failure_.ok()) { \
      return failure_;                                          \
    }                                                           \
  } while (false)

// Assigns the value of `expression`, an absl::StatusOr, or returns its error. `target` may be a
// declaration.
#define ASSIGN_OR_RETURN(target, expression) \
  GPUCMP_ASSIGN_OR_RETURN(GPUCMP_JOIN(value_or_, __LINE__), target, expression)

#define GPUCMP_JOIN(a, b) GPUCMP_JOIN_TOKENS(a, b)
#define GPUCMP_JOIN_TOKENS(a, b) a##b
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot stand in parentheses.
#define GPUCMP_ASSIGN_OR_RETURN(holder, target, expression) \
  auto holder = (expression);                               \
  if (!holder.ok()) return std::move(holder).status();      \
  target = *std::move(holder)
// NOLINTEND(bugprone-macro-parentheses)
