#include "server/daemon/planner/buffer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/plan.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

Type LaneOf(const std::string& name) {
  const Type type = ParseType(name).value();
  return {type.kind, type.width};
}

// Whether an element is an array of one scalar type.
bool Uniform(const Layout& layout) {
  const Type lane = LaneOf(layout.fields[0].type());
  uint32_t bytes = 0;
  for (const v1::FieldPlan& field : layout.fields)
    bytes += LaneOf(field.type()) == lane ? field.values() * lane.width : 0;
  return bytes == layout.bytes;
}

// As in DataFile.record.
std::string Spell(const Layout& layout) {
  std::string text(layout.bytes, '.');
  for (const v1::FieldPlan& field : layout.fields) {
    const std::string lanes = SpellLanes(LaneOf(field.type()), field.values());
    text.replace(field.offset(), lanes.size(), lanes);
  }
  return text;
}

constexpr const char* kSameFields =
    "give NumPy's dtype the same fields in the same order, and align=True";

// With `whole`, the file must hold the buffer's values, neither more nor fewer.
absl::Status CheckFile(const v1::DataFile& file, const v1::BufferPlan& plan, bool whole,
                       const Layout& layout, const Scope& scope) {
  const auto refuse = [&](const auto&... words) {
    return scope.Error(file.line(), absl::StrCat(Place(file.name(), 0), words...));
  };
  const Type lane = LaneOf(plan.type());
  if (const std::optional<Type> held = ParseType(file.type());
      held && Uniform(layout) && !SameLanes(*held, lane)) {
    const char* const kind = lane.kind == Type::kFloat    ? "float"
                             : lane.kind == Type::kSigned ? "int"
                                                          : "uint";
    return refuse(" holds ", file.type(), " values, but ", Quote(plan.name()), " is of ",
                  plan.type(), "; change the type, or save it with .astype(\"", kind,
                  8 * lane.width, "\")");
  }
  if (const std::optional<Type> held = ParseType(file.type());
      held && held->width > 1 && !Uniform(layout)) {
    return refuse(" holds ", file.type(), " values, but ", Quote(plan.name()), " is of structs; ",
                  kSameFields);
  }
  const std::string& record = file.record();
  if (!record.empty() && record.size() != plan.element_bytes()) {
    return refuse(" holds records of ", record.size(), " bytes, but each element of ",
                  Quote(plan.name()), " takes ", plan.element_bytes(), "; ", kSameFields);
  }
  if (record.find_first_not_of('.') != std::string::npos && record != Spell(layout))
    return refuse(" holds records of other types than ", Quote(plan.name()), " has; ", kSameFields);
  if (file.bytes() == 0 || file.bytes() % plan.element_bytes() != 0) {
    return refuse(" holds ", Plural(static_cast<double>(file.bytes()), "byte"),
                  ", but each element of ", Quote(plan.name()), " takes ", plan.element_bytes());
  }
  const uint64_t count = file.bytes() / plan.element_bytes();
  if (!whole || count == plan.count()) return absl::OkStatus();
  return refuse(" holds ", Plural(static_cast<double>(count), "element"), ", but ",
                Quote(plan.name()), " has a count of ",
                FormatCount(static_cast<double>(plan.count())));
}

absl::Status PlanFills(const v1::Data& data, const Layout& layout, Scope& scope,
                       v1::Contents& first) {
  const std::string key = KeyOf(data, "fill");
  first.set_place(absl::StrCat(scope.Where(data.line()), ": ", key));
  for (size_t index = 0; index < layout.fields.size(); ++index) {
    const std::string& type = layout.fields[index].type();
    const bool own = !data.fields().empty() && data.fields(static_cast<int>(index)).has_fill();
    if (!own && !data.buffer().has_fill()) {
      first.add_fills(RandomFill(type));
      continue;
    }
    const v1::Expression& fill =
        own ? data.fields(static_cast<int>(index)).fill() : data.buffer().fill();
    ASSIGN_OR_RETURN(std::string text, scope.Fill(fill, key));
    if (text.empty()) {
      ASSIGN_OR_RETURN(const uint64_t bits, Encode(type, fill, key, scope));
      if (data.fields().empty()) {
        first.set_bits(bits);
        break;
      }
      text = FormatExact(static_cast<double>(DecodeLane(LaneOf(type), bits)));
    }
    first.add_fills(text);
  }
  return absl::OkStatus();
}

absl::Status PlanContents(const v1::Data& data, const Layout& layout, Scope& scope,
                          v1::BufferPlan& plan) {
  const v1::Buffer& buffer = data.buffer();
  const bool filled = buffer.has_fill() || std::ranges::any_of(data.fields(), &v1::Field::has_fill);
  const bool out = plan.role() == v1::Buffer::OUT;
  v1::Contents& first = *plan.mutable_first();
  first.set_seed(data.name());
  if (buffer.has_file()) {
    if (filled) return scope.Error(data.line(), "give fill or file, not both");
    RETURN_IF_ERROR(CheckFile(buffer.file(), plan, true, layout, scope));
    *first.mutable_file() = buffer.file();
  } else if (filled || (!out && !Uniform(layout))) {
    RETURN_IF_ERROR(PlanFills(data, layout, scope, first));
  } else if (out && buffer.sum()) {
    // What a variant leaves unwritten must add nothing.
    first.set_bits(0);
  } else {
    first.set_poison(out);
  }
  first.set_restore(plan.role() != v1::Buffer::IN && !first.poison());
  return absl::OkStatus();
}

absl::StatusOr<double> Tolerance(const v1::Data& data, const Layout& layout,
                                 const v1::Expression& expression, absl::string_view key,
                                 Scope& scope) {
  ASSIGN_OR_RETURN(const Number value, scope.Value(expression, KeyOf(data, key)));
  const bool real = std::ranges::any_of(layout.fields, [](const v1::FieldPlan& field) {
    return LaneOf(field.type()).kind == Type::kFloat;
  });
  if (value == 0 || (value > 0 && real)) return static_cast<double>(value);
  return scope.Error(
      expression.line(),
      absl::StrCat(KeyOf(data, key),
                   value < 0 ? " must not be negative"
                             : " is for floating-point types; integers must match exactly"));
}

absl::Status PlanCheck(const v1::Data& data, const Layout& layout, Scope& scope,
                       v1::BufferPlan& plan) {
  const v1::Buffer& buffer = data.buffer();
  if ((buffer.has_expect() || buffer.sum()) && !IsOutput(plan)) {
    return scope.Error(data.line(),
                       absl::StrCat("only outputs are compared; give ", Quote(data.name()),
                                    R"( role = "out" or "inout")"));
  }
  plan.set_sum(buffer.sum());
  if (buffer.has_expect()) {
    RETURN_IF_ERROR(CheckFile(buffer.expect(), plan, !buffer.sum(), layout, scope));
    *plan.mutable_expect() = buffer.expect();
  }
  if (buffer.has_rtol()) {
    ASSIGN_OR_RETURN(const double rtol, Tolerance(data, layout, buffer.rtol(), "rtol", scope));
    for (v1::FieldPlan& field : *plan.mutable_fields()) field.set_rtol(rtol);
  }
  if (buffer.has_atol()) {
    ASSIGN_OR_RETURN(const double atol, Tolerance(data, layout, buffer.atol(), "atol", scope));
    plan.set_atol(atol);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::BufferPlan> PlanBuffer(const v1::Data& data, Scope& scope) {
  ASSIGN_OR_RETURN(const Layout layout, PlanLayout(data, scope));
  const v1::Buffer& buffer = data.buffer();
  v1::BufferPlan plan;
  plan.set_name(data.name());
  plan.set_place(scope.Where(data.line()));
  plan.set_type(Uniform(layout)         ? layout.fields[0].type()
                : layout.bytes % 4 == 0 ? "uint"
                                        : "uchar");
  plan.set_element_bytes(layout.bytes);
  plan.set_structs(!data.fields().empty());
  plan.mutable_fields()->Assign(layout.fields.begin(), layout.fields.end());
  ASSIGN_OR_RETURN(const uint64_t count,
                   buffer.has_file() && !buffer.has_count()
                       ? buffer.file().bytes() / layout.bytes
                       : scope.Count(buffer.count(), KeyOf(data, "count"), 1));
  plan.set_count(count);
  plan.set_role(buffer.role() == v1::Buffer::ROLE_UNSPECIFIED ? v1::Buffer::IN : buffer.role());
  RETURN_IF_ERROR(PlanContents(data, layout, scope, plan));
  RETURN_IF_ERROR(PlanCheck(data, layout, scope, plan));
  return plan;
}

}  // namespace gpucmp
