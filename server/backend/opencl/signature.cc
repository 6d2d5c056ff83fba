#include "server/backend/opencl/signature.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/job/expression.h"
#include "common/job/type.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

absl::StatusOr<v1::Parameter> DescribeParameter(const cl::Kernel& kernel, cl_uint index) {
  cl_int code = CL_SUCCESS;
  const std::string type = ValidUtf8(kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index, &code));
  RETURN_IF_ERROR(CheckCl(code, "asking for the kernel's signature"));
  const auto space = kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index);
  const bool constant =
      (kernel.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(index) & CL_KERNEL_ARG_TYPE_CONST) != 0;
  const bool local = space == CL_KERNEL_ARG_ADDRESS_LOCAL;
  v1::Parameter parameter;
  parameter.set_name(ValidUtf8(kernel.getArgInfo<CL_KERNEL_ARG_NAME>(index)));
  parameter.set_constant(constant || space == CL_KERNEL_ARG_ADDRESS_CONSTANT);
  parameter.set_declaration(
      absl::StrCat(local ? "__local " : "", constant ? "const " : "", type, " ", parameter.name()));
  parameter.set_type(std::string(absl::StripAsciiWhitespace(absl::StripSuffix(type, "*"))));
  if (local) {
    parameter.set_kind(v1::Parameter::LOCAL);
  } else if (type == "sampler_t" || (type.starts_with("image") && type.ends_with("_t"))) {
    parameter.set_kind(v1::Parameter::OTHER);
  } else {
    parameter.set_kind(space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? v1::Parameter::VALUE
                                                              : v1::Parameter::POINTER);
  }
  return parameter;
}

std::vector<std::string> BuiltInTypes(const cl::Device& device) {
  std::vector<std::string> names;
  for (const std::string& scalar : ScalarTypeNames()) {
    if (scalar == "double" && !HasExtension(device, "cl_khr_fp64")) continue;
    names.push_back(scalar);
    if (scalar == "half") continue;
    for (const int lanes : {2, 3, 4, 8, 16}) names.push_back(absl::StrCat(scalar, lanes));
  }
  return names;
}

}  // namespace

absl::StatusOr<v1::KernelInfo> DescribeKernel(const cl::Kernel& kernel, const cl::Device& device) {
  v1::KernelInfo info;
  info.set_name(ValidUtf8(kernel.getInfo<CL_KERNEL_FUNCTION_NAME>()));
  info.set_symbol(info.name());
  for (cl_uint index = 0; index < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++index) {
    ASSIGN_OR_RETURN(*info.add_parameters(), DescribeParameter(kernel, index));
  }
  const auto required = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
  if (required[0] != 0) info.mutable_required_group()->Assign(required.begin(), required.end());
  return info;
}

void ResolveTypedefs(v1::ProgramImage& image, const cl::Device& device,
                     absl::FunctionRef<absl::StatusOr<cl::Program>(const std::string&)> compile) {
  const std::vector<std::string> types = BuiltInTypes(device);
  std::vector<v1::Parameter*> unknown;
  // Each answer comes back as a kernel's required group size, so nothing has to run.
  std::string probe;
  int questions = 0;
  const auto ask = [&](const std::string& number) {
    absl::StrAppend(&probe, "__kernel __attribute__((reqd_work_group_size(1 + ", number,
                    ", 1, 1))) void gpucmp_type", questions++, "(int gpucmp_unused) {}\n");
  };
  for (v1::KernelInfo& kernel : *image.mutable_kernels()) {
    for (v1::Parameter& parameter : *kernel.mutable_parameters()) {
      const std::string& name = parameter.type();
      if (parameter.kind() == v1::Parameter::OTHER || name == "void" || ParseType(name) ||
          !IsName(absl::StripPrefix(absl::StripPrefix(name, "struct "), "enum ")))
        continue;
      std::string which = "0";
      for (size_t i = 0; i < types.size(); ++i) {
        absl::StrAppend(&which, " + ", i + 1, " * __builtin_types_compatible_p(", name, ", ",
                        types[i], ")");
      }
      const std::string size =
          parameter.kind() == v1::Parameter::VALUE ? "sizeof(" + name + ")" : "0";
      ask(which);
      // A group may not be large.
      ask(size + " % 128");
      ask(size + " / 128 % 128");
      unknown.push_back(&parameter);
    }
  }
  if (unknown.empty()) return;
  const absl::StatusOr<cl::Program> program = compile(probe);
  for (size_t i = 0; program.ok() && i < unknown.size(); ++i) {
    const auto answer = [&](size_t part) {
      const cl::Kernel kernel(*program, absl::StrCat("gpucmp_type", 3 * i + part).c_str());
      return std::max<size_t>(kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device)[0],
                              1) -
             1;
    };
    unknown[i]->set_size_bytes(answer(1) + 128 * answer(2));
    if (const size_t type = answer(0); type >= 1 && type <= types.size())
      unknown[i]->set_type(types[type - 1]);
  }
}

}  // namespace gpucmp
