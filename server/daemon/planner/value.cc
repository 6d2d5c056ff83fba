#include "server/daemon/planner/value.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

using Expressions = google::protobuf::RepeatedPtrField<v1::Expression>;

Expressions ValuesOf(const v1::Data& data, size_t field) {
  if (!data.fields().empty()) return data.fields(static_cast<int>(field)).value();
  Expressions values = data.lanes().value();
  if (!data.has_lanes()) *values.Add() = data.scalar();
  return values;
}

}  // namespace

absl::StatusOr<v1::Value> PlanValue(const v1::Data& data, v1::Api api, Scope& scope) {
  ASSIGN_OR_RETURN(const Layout layout, PlanLayout(data, scope));
  v1::Value value;
  if (data.has_local()) {
    ASSIGN_OR_RETURN(const uint64_t count, scope.Count(data.local(), KeyOf(data, "local"), 1));
    value.set_local_bytes(std::min(count, uint64_t{1} << 40) * layout.bytes);
    return value;
  }
  std::string& bytes = *value.mutable_scalar() = std::string(layout.bytes, '\0');
  for (size_t index = 0; index < layout.fields.size(); ++index) {
    const v1::FieldPlan& field = layout.fields[index];
    const Expressions given = ValuesOf(data, index);
    const auto count = static_cast<int>(field.values());
    if (given.size() != 1 && given.size() != count) {
      return scope.Error(data.line(),
                         absl::StrCat(KeyOf(data, "value"), " lists ", given.size(), " for ",
                                      Plural(count, "value"), "; give each, or one for all"));
    }
    const Type type = ParseType(field.type()).value();
    for (int lane = 0; lane < count; ++lane) {
      ASSIGN_OR_RETURN(const uint64_t bits, Encode(field.type(), given[lane % given.size()],
                                                   KeyOf(data, "value"), scope));
      static_assert(std::endian::native == std::endian::little);
      std::memcpy(&bytes[field.offset() + lane * type.width], &bits, type.width);
    }
    if (type.lanes == 3 && api == v1::OPENCL) bytes.append(type.width, '\0');
  }
  return value;
}

bool ValueUses(const v1::Data& data, const std::string& name) {
  const auto uses = [&](const v1::Expression& expression) {
    return std::ranges::contains(Words(expression.text()), name);
  };
  return uses(data.scalar()) || uses(data.local()) ||
         std::ranges::any_of(data.lanes().value(), uses) ||
         std::ranges::any_of(data.fields(), [&](const v1::Field& field) {
           return std::ranges::any_of(field.value(), uses);
         });
}

}  // namespace gpucmp
