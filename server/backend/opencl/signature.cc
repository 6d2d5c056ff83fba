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
  parameter.set_declaration(absl::StrCat(local ? "__local " : "", constant ? "const " : "", type,
                                         " ",
                                         ValidUtf8(kernel.getArgInfo<CL_KERNEL_ARG_NAME>(index))));
  parameter.set_type(std::string(absl::StripAsciiWhitespace(absl::StripSuffix(type, "*"))));
  if (local || type == "sampler_t" || (type.starts_with("image") && type.ends_with("_t"))) {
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
  for (v1::KernelInfo& kernel : *image.mutable_kernels()) {
    for (v1::Parameter& parameter : *kernel.mutable_parameters()) {
      const std::string& name = parameter.type();
      const bool value = parameter.kind() == v1::Parameter::VALUE;
      if (parameter.kind() == v1::Parameter::OTHER || name == "void" || ParseType(name) ||
          !IsName(absl::StripPrefix(absl::StripPrefix(name, "struct "), "enum ")))
        continue;
      absl::StrAppend(&probe, "__kernel __attribute__((reqd_work_group_size(1");
      for (size_t i = 0; i < types.size(); ++i) {
        absl::StrAppend(&probe, " + ", i + 1, " * __builtin_types_compatible_p(", name, ", ",
                        types[i], ")");
      }
      // A group may not be large, and no scalar is larger than this.
      absl::StrAppend(
          &probe, ", ",
          value ? absl::StrCat("sizeof(", name, ") < 16 ? sizeof(", name, ") : 16") : "1");
      absl::StrAppend(&probe, ", 1))) void gpucmp_type", unknown.size(),
                      "(int gpucmp_unused) {}\n");
      unknown.push_back(&parameter);
    }
  }
  if (unknown.empty()) return;
  const absl::StatusOr<cl::Program> program = compile(probe);
  for (size_t i = 0; program.ok() && i < unknown.size(); ++i) {
    const cl::Kernel kernel(*program, absl::StrCat("gpucmp_type", i).c_str());
    const auto [answer, size, unused] =
        kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
    if (unknown[i]->kind() == v1::Parameter::VALUE) unknown[i]->set_size_bytes(size);
    if (answer >= 2 && answer - 2 < types.size()) unknown[i]->set_type(types[answer - 2]);
  }
}

}  // namespace gpucmp
