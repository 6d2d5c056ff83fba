#include "server/worker/arguments.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/job/type.h"
#include "common/text.h"

namespace gpucmp {
namespace {

// Ports often change int to unsigned, and read four floats as one float4. Neither changes a value.
bool SameLanes(Type a, Type b) {
  return a.width == b.width && (a.kind == Type::kFloat) == (b.kind == Type::kFloat);
}

// Why `arg` cannot be passed as `parameter`; empty if it can. Of a struct, only the size is known.
std::string Misfit(const v1::ArgumentPlan& arg, const v1::Parameter& parameter) {
  if (parameter.kind() == v1::Parameter::OTHER) {
    return "local memory, images and samplers cannot be passed in this version";
  }
  const bool pointer = parameter.kind() == v1::Parameter::POINTER;
  if (pointer != arg.has_buffer()) {
    return pointer ? "it is a scalar; pass a buffer (one with a count), or check the order of args"
                   : "it is a buffer; pass a scalar (one with a value), or check the order of args";
  }
  const Type given = ParseType(arg.type()).value();
  const std::optional<Type> wanted = ParseType(parameter.type());
  const bool fits = wanted ? SameLanes(given, *wanted) && (pointer || wanted->lanes == given.lanes)
                           : pointer || parameter.size_bytes() == 0 ||
                                 parameter.size_bytes() == arg.scalar().size();
  if (!fits) {
    return absl::StrCat("its type is ", arg.type(), "; make it ",
                        wanted ? parameter.type() : "a type of the same size",
                        " in [data], or check the order of args");
  }
  if (!pointer && wanted && wanted->kind != given.kind && (arg.scalar().back() & 0x80) != 0) {
    return absl::StrCat("its value does not fit ", parameter.type());
  }
  return "";
}

absl::Status Refuse(const std::string& place, const v1::KernelInfo& kernel, absl::string_view why) {
  const std::string parameters = absl::StrJoin(
      kernel.parameters(), ", ", [](std::string* out, const v1::Parameter& parameter) {
        out->append(parameter.declaration());
      });
  return absl::InvalidArgumentError(absl::StrCat(place, ": kernel ", Quote(kernel.name()), " ", why,
                                                 "\n  ", kernel.name(), "(", parameters, ")"));
}

}  // namespace

absl::Status CheckLaunch(const v1::LaunchPlan& launch, const v1::KernelInfo& kernel) {
  if (launch.args_size() != kernel.parameters_size()) {
    return Refuse(launch.args_place(), kernel,
                  absl::StrCat("takes ", Plural(kernel.parameters_size(), "argument"),
                               ", but launch.args lists ", launch.args_size(),
                               "; list one name from [data] for each"));
  }
  for (int index = 0; index < launch.args_size(); ++index) {
    const std::string why = Misfit(launch.args(index), kernel.parameters(index));
    if (why.empty()) continue;
    return Refuse(
        launch.args_place(), kernel,
        absl::StrCat("takes ", kernel.parameters(index).declaration(), " as argument ", index + 1,
                     ", which ", Quote(launch.args(index).name()), " does not fit: ", why));
  }
  std::vector<uint64_t> group(launch.geometry().group().begin(), launch.geometry().group().end());
  if (!group.empty()) group.resize(3, 1);
  if (!kernel.required_group().empty() && !std::ranges::equal(group, kernel.required_group())) {
    return Refuse(
        launch.group_place(), kernel,
        absl::StrCat("requires group = [", absl::StrJoin(kernel.required_group(), ", "), "]"));
  }
  return absl::OkStatus();
}

}  // namespace gpucmp
