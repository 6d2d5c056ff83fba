#include "server/daemon/planner/data.h"

#include <algorithm>
#include <bit>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/job/type.h"
#include "common/plan.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

std::string Key(const v1::Data& data, absl::string_view key) {
  return absl::StrCat("data.", Shorten(data.name(), 100), ".", key);
}

absl::StatusOr<Type> TypeOf(const v1::Data& data, const Scope& scope) {
  const std::optional<Type> type = ParseType(data.type());
  if (!type) {
    return scope.Error(data.line(), absl::StrCat("unknown type ", Quote(data.type()),
                                                 Suggest(data.type(), ScalarTypeNames())));
  }
  if (type->lanes == 3) {
    return scope.Error(data.line(),
                       absl::StrCat(data.type(),
                                    " has room for four values in OpenCL and for three "
                                    "in CUDA; use a type of one or four lanes"));
  }
  if (data.has_scalar() && type->lanes != 1) {
    return scope.Error(
        data.line(),
        "vectors by value are not supported by this version; pass each lane as a scalar");
  }
  return *type;
}

absl::StatusOr<uint64_t> Encode(const v1::Data& data, Type type, const v1::Expression& expression,
                                absl::string_view key, Scope& scope) {
  ASSIGN_OR_RETURN(const Number value, scope.Value(expression, Key(data, key)));
  absl::StatusOr<uint64_t> bits = EncodeLane(type, value);
  if (bits.ok()) return bits;
  return scope.Error(
      expression.line(),
      absl::StrCat(Key(data, key), " is ", FormatExact(static_cast<double>(value)), ", which ",
                   data.type(), " cannot hold: ", bits.status().message()));
}

absl::StatusOr<double> Tolerance(const v1::Data& data, Type type, const v1::Expression& expression,
                                 absl::string_view key, Scope& scope) {
  ASSIGN_OR_RETURN(const Number value, scope.Value(expression, Key(data, key)));
  if (value < 0 || (value > 0 && type.kind != Type::kFloat)) {
    return scope.Error(
        expression.line(),
        absl::StrCat(Key(data, key),
                     value < 0 ? " must not be negative"
                               : " is for floating-point types; integers must match exactly"));
  }
  return static_cast<double>(value);
}

absl::StatusOr<v1::BufferPlan> PlanBuffer(const v1::Data& data, Type type, Scope& scope) {
  const v1::Buffer& buffer = data.buffer();
  v1::BufferPlan plan;
  plan.set_name(data.name());
  plan.set_place(scope.Where(data.line()));
  plan.set_type(data.type());
  ASSIGN_OR_RETURN(const uint64_t count, scope.Count(buffer.count(), Key(data, "count"), 1));
  plan.set_count(count);
  plan.set_role(buffer.role() == v1::Buffer::ROLE_UNSPECIFIED ? v1::Buffer::IN : buffer.role());
  if (buffer.has_fill()) {
    const absl::StatusOr<uint64_t> bits = Encode(data, type, buffer.fill(), "fill", scope);
    if (!bits.ok() && (absl::StrContains(buffer.fill().text(), "random") ||
                       absl::StrContains(bits.status().message(), "unknown name \"i\""))) {
      return scope.Error(buffer.fill().line(),
                         "a fill over i or random() is not supported by this version; "
                         "give a number, or leave fill out for random values");
    }
    RETURN_IF_ERROR(bits.status());
    plan.set_fill_bits(*bits);
  }
  if (type.kind == Type::kFloat)
    plan.set_rtol(type.width == 2 ? 1e-2 : type.width == 4 ? 1e-4 : 1e-10);
  if (buffer.has_rtol()) {
    ASSIGN_OR_RETURN(const double rtol, Tolerance(data, type, buffer.rtol(), "rtol", scope));
    plan.set_rtol(rtol);
  }
  if (buffer.has_atol()) {
    ASSIGN_OR_RETURN(const double atol, Tolerance(data, type, buffer.atol(), "atol", scope));
    plan.set_atol(atol);
  }
  return plan;
}

bool IsGiven(const v1::Variant& variant, const std::string& name) {
  return std::ranges::any_of(variant.launches(), [&](const v1::Launch& launch) {
    return std::ranges::find(launch.args(), name) != launch.args().end();
  });
}

}  // namespace

absl::StatusOr<Arguments> PlanData(const v1::Job& job, const v1::Variant& variant, Scope& scope,
                                   v1::VariantPlan& plan) {
  Arguments arguments;
  for (const v1::Data& data : job.data()) {
    if (arguments.contains(data.name())) {
      return scope.Error(data.line(), absl::StrCat(Quote(data.name()), " is in [data] twice"));
    }
    ASSIGN_OR_RETURN(const Type type, TypeOf(data, scope));
    v1::ArgumentPlan& argument = arguments[data.name()];
    argument.set_name(data.name());
    argument.set_type(data.type());
    if (data.has_scalar()) {
      ASSIGN_OR_RETURN(const uint64_t bits, Encode(data, type, data.scalar(), "value", scope));
      static_assert(std::endian::native == std::endian::little);
      argument.set_scalar(&bits, type.width);
      continue;
    }
    ASSIGN_OR_RETURN(v1::BufferPlan buffer, PlanBuffer(data, type, scope));
    if (IsOutput(buffer) || IsGiven(variant, data.name())) {
      argument.set_buffer(plan.buffers_size());
      *plan.add_buffers() = std::move(buffer);
    }
  }
  return arguments;
}

}  // namespace gpucmp
