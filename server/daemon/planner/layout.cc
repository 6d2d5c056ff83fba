#include "server/daemon/planner/layout.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/job/limits.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

absl::StatusOr<Type> TypeOf(const std::string& name, int line, bool by_value, const Scope& scope) {
  const std::optional<Type> type = ParseType(name);
  if (!type) {
    return scope.Error(
        line, absl::StrCat("unknown type ", Quote(name), Suggest(name, ScalarTypeNames())));
  }
  if (type->lanes != 3 || by_value) return *type;
  return scope.Error(line,
                     absl::StrCat(name, " has room for four values in OpenCL and for three in ",
                                  "CUDA; use a type of one or four lanes"));
}

void AddField(const std::string& name, Type type, uint64_t count, Layout& layout) {
  v1::FieldPlan& field = layout.fields.emplace_back();
  field.set_type(name);
  field.set_offset(layout.bytes);
  field.set_values(count * type.lanes);
  if (type.kind == Type::kFloat)
    field.set_rtol(type.width == 2 ? 1e-2 : type.width == 4 ? 1e-4 : 1e-10);
  layout.bytes += count * type.size();
}

}  // namespace

absl::StatusOr<Layout> PlanLayout(const v1::Data& data, Scope& scope) {
  Layout layout;
  if (data.fields().empty()) {
    const bool by_value = data.has_scalar() || data.has_lanes();
    ASSIGN_OR_RETURN(const Type type, TypeOf(data.type(), data.line(), by_value, scope));
    AddField(data.type(), type, 1, layout);
    return layout;
  }
  const auto align = [&](uint32_t size) { layout.bytes = (layout.bytes + size - 1) / size * size; };
  int largest = 1;
  for (const v1::Field& field : data.fields()) {
    ASSIGN_OR_RETURN(const Type type, TypeOf(field.type(), field.line(), false, scope));
    if (type.size() > 16) {
      return scope.Error(field.line(),
                         absl::StrCat("the APIs align ", field.type(), " differently; ",
                                      "give a scalar type with a count"));
    }
    ASSIGN_OR_RETURN(
        const uint64_t count,
        field.has_count() ? scope.Count(field.count(), KeyOf(data, "fields.count"), 1) : 1);
    align(type.size());
    if (layout.bytes + count * type.size() > limits::kStructBytes)
      return scope.Error(field.line(), "a struct has at most " + FormatBytes(limits::kStructBytes));
    AddField(field.type(), type, count, layout);
    largest = std::max(largest, type.size());
  }
  align(largest);
  return layout;
}

std::string KeyOf(const v1::Data& data, absl::string_view key) {
  return absl::StrCat("data.", data.name(), ".", key);
}

absl::StatusOr<uint64_t> Encode(const std::string& type, const v1::Expression& expression,
                                const std::string& key, Scope& scope) {
  ASSIGN_OR_RETURN(const Number value, scope.Value(expression, key));
  absl::StatusOr<uint64_t> bits = EncodeLane(ParseType(type).value(), value);
  if (bits.ok()) return bits;
  return scope.Error(expression.line(),
                     absl::StrCat(key, " is ", FormatExact(static_cast<double>(value)), ", which ",
                                  type, " cannot hold: ", bits.status().message()));
}

}  // namespace gpucmp
