#pragma once

#include <string>
#include <vector>

#include "common/job/scope.h"
#include "common/job/type.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// One element of an entry of [data].
struct Layout {
  uint32_t bytes = 0;
  // A struct's members, as C lays them out. Any other type is one such member.
  std::vector<v1::FieldPlan> fields;
};

absl::StatusOr<Layout> PlanLayout(const v1::Data& data, Scope& scope);

// Such as "data.x.count".
std::string KeyOf(const v1::Data& data, absl::string_view key);

// The bits of one lane of `type` with the value of `expression`, which is the key `key`.
absl::StatusOr<uint64_t> Encode(const std::string& type, const v1::Expression& expression,
                                const std::string& key, Scope& scope);

}  // namespace gpucmp
