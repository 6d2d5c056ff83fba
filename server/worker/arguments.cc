#include "server/worker/arguments.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/job/type.h"
#include "common/plan.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

using Parameter = v1::Parameter;

std::string WrongKind(const v1::Value& value, Parameter::Kind wanted) {
  const Parameter::Kind given = value.has_buffer()   ? Parameter::POINTER
                                : value.has_scalar() ? Parameter::VALUE
                                                     : Parameter::LOCAL;
  if (wanted == Parameter::OTHER) return "images and samplers cannot be passed";
  if (wanted == given || wanted == Parameter::KIND_UNSPECIFIED) return "";
  const auto describe = [](Parameter::Kind kind) {
    return kind == Parameter::POINTER ? std::pair{"a buffer", "a count"}
           : kind == Parameter::VALUE ? std::pair{"a scalar", "a value"}
                                      : std::pair{"local memory", "local = its count"};
  };
  return absl::StrCat("it is ", describe(given).first, "; pass ", describe(wanted).first,
                      " (one with ", describe(wanted).second, "), or check the order of args");
}

// Why `arg` cannot be passed as `parameter`; empty if it can. Of a struct, only the size is known.
std::string Misfit(const v1::ArgumentPlan& arg, const Parameter& parameter) {
  const v1::Value& value = arg.value();
  if (std::string why = WrongKind(value, parameter.kind()); !why.empty()) return why;
  const std::optional<Type> given = ParseType(arg.type());
  const std::optional<Type> wanted = ParseType(parameter.type());
  // Ports often change int to unsigned, and read four floats as one float4. Neither changes a
  // value.
  if (given && wanted && !value.has_local_bytes() &&
      (!SameLanes(*given, *wanted) || (value.has_scalar() && given->lanes != wanted->lanes))) {
    return absl::StrCat("its type is ", arg.type(), "; make it ", parameter.type(),
                        " in [data], or check the order of args");
  }
  const auto holds = [&](const std::string& field) {
    return SameLanes(ParseType(field).value(), *wanted);
  };
  if (wanted && wanted->width > 1 && !value.has_local_bytes() && !arg.field_types().empty() &&
      std::ranges::none_of(arg.field_types(), holds))
    return absl::StrCat("none of its fields is of ", parameter.type(), "; check the order of args");
  const size_t bytes = value.has_scalar() ? value.scalar().size() : sizeof(uint64_t);
  if ((value.has_scalar() || parameter.kind() == Parameter::KIND_UNSPECIFIED) &&
      parameter.size_bytes() != 0 && parameter.size_bytes() != bytes) {
    return absl::StrCat("it has ", Plural(static_cast<double>(bytes), "byte"), ", not ",
                        parameter.size_bytes(),
                        "; change its type or fields in [data], or check the order of args");
  }
  if (value.has_scalar() && given && wanted && wanted->kind != given->kind &&
      (value.scalar().back() & 0x80) != 0) {
    return absl::StrCat("its value does not fit ", parameter.type());
  }
  return "";
}

std::string Signature(const v1::KernelInfo& kernel) {
  const std::string parameters = absl::StrJoin(
      kernel.parameters(), ", ",
      [](std::string* out, const Parameter& parameter) { out->append(parameter.declaration()); });
  return absl::StrCat("\n  ", kernel.name(), "(", parameters, ")");
}

absl::Status Refuse(const std::string& place, const v1::KernelInfo& kernel, absl::string_view why) {
  return absl::InvalidArgumentError(
      absl::StrCat(place, ": kernel ", Quote(kernel.name()), " ", why, Signature(kernel)));
}

absl::StatusOr<int> ChooseKernel(const v1::Stage& stage, const v1::ProgramImage& image) {
  std::vector<int> named;
  std::vector<int> fitting;
  std::string signatures;
  for (int index = 0; index < image.kernels_size(); ++index) {
    if (image.kernels(index).name() != stage.kernel()) continue;
    named.push_back(index);
    signatures += Signature(image.kernels(index));
    if (CheckLaunch(stage, image.kernels(index)).ok()) fitting.push_back(index);
  }
  if (fitting.size() == 1) return fitting[0];
  if (named.size() == 1) return CheckLaunch(stage, image.kernels(named[0]));
  return absl::InvalidArgumentError(absl::StrCat(
      stage.args_place(), ": launch.args fits ", fitting.empty() ? "none" : "several",
      " of the kernels named ", Quote(stage.kernel()),
      fitting.empty() ? ""
                      : "; add its namespace, its template's arguments or its parameters' types, "
                        "as in \"ns::k<4>\" or \"k(float*, int)\"",
      signatures));
}

absl::Status CheckSymbols(const v1::VariantPlan& plan, const Program& program) {
  for (int index = 0; index < plan.symbols_size(); ++index) {
    const v1::Value& value = plan.symbols(index).value();
    const uint64_t bytes = value.has_buffer()
                               ? BytesOf(plan.buffers(static_cast<int>(value.buffer())))
                               : value.scalar().size();
    if (bytes <= program.symbols[index].bytes) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(plan.symbols_place(), ": ", Quote(plan.symbols(index).name()), " takes ",
                     Plural(static_cast<double>(bytes), "byte"), ", but the variable ",
                     Quote(plan.program().symbols(index)), " has ", program.symbols[index].bytes));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckLaunch(const v1::Stage& stage, const v1::KernelInfo& kernel) {
  if (stage.args_size() != kernel.parameters_size()) {
    return Refuse(stage.args_place(), kernel,
                  absl::StrCat("takes ", Plural(kernel.parameters_size(), "argument"),
                               ", but launch.args lists ", stage.args_size(),
                               "; list one name from [data] for each"));
  }
  for (int index = 0; index < stage.args_size(); ++index) {
    const std::string why = Misfit(stage.args(index), kernel.parameters(index));
    if (why.empty()) continue;
    return Refuse(
        stage.args_place(), kernel,
        absl::StrCat("takes ", kernel.parameters(index).declaration(), " as argument ", index + 1,
                     ", which ", Quote(stage.args(index).name()), " does not fit: ", why));
  }
  std::vector<uint64_t> group(stage.group().begin(), stage.group().end());
  if (!group.empty()) group.resize(3, 1);
  if (!kernel.required_group().empty() && !std::ranges::equal(group, kernel.required_group())) {
    return Refuse(
        stage.group_place(), kernel,
        absl::StrCat("requires group = [", absl::StrJoin(kernel.required_group(), ", "), "]"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int>> ChooseKernels(const v1::VariantPlan& plan,
                                               const Program& program) {
  RETURN_IF_ERROR(CheckSymbols(plan, program));
  std::vector<int> kernels;
  for (const v1::Stage& stage : plan.stages()) {
    ASSIGN_OR_RETURN(kernels.emplace_back(), ChooseKernel(stage, program.image));
  }
  return kernels;
}

}  // namespace gpucmp
