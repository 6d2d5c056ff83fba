#include "server/backend/opencl/compiler.h"

#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/status_macros.h"
#include "server/backend/compiler_input.h"
#include "server/backend/opencl/signature.h"
#include "server/backend/ptxas_log.h"

namespace gpucmp {
namespace {

absl::StatusOr<cl::Program> Compile(const cl::Context& context, const cl::Device& device,
                                    const std::string& text, const v1::ProgramImage& image) {
  const std::string options =
      absl::StrJoin(image.flags(), " ", [](std::string* out, const std::string& flag) {
        absl::StrAppend(out, absl::StrContains(flag, ' ') ? absl::StrCat("\"", flag, "\"") : flag);
      });
  cl_int code = CL_SUCCESS;
  const cl::Program program(context, text, false, &code);
  RETURN_IF_ERROR(CheckCl(code, "creating the program"));
  code = program.build(device, options.c_str());
  const std::string log = TidyLog(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device));
  if (code == CL_INVALID_BUILD_OPTIONS) {
    return absl::InvalidArgumentError(
        absl::StrCat("the compiler does not accept the options ", options, "\n", log));
  }
  // NVIDIA's driver reports what ptxas refuses as an invalid binary.
  if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BINARY) {
    return absl::InvalidArgumentError(log);
  }
  RETURN_IF_ERROR(CheckCl(code, "building"));
  return program;
}

// An image holds no binary: the driver keeps that in a cache of its own, by the source's text.
// The image holds a comment that makes the text unique. A new one gets a true compilation, with
// its time, its log and current headers; the old one finds the driver's entry again.
v1::ProgramImage NewImage(const cl::Device& device, const v1::ProgramSource& source) {
  std::random_device random;
  v1::ProgramImage image;
  image.set_code(absl::StrCat("// ", random(), " ", random(), "\n"));
  *image.mutable_flags() = source.options();
  image.add_flags("-cl-kernel-arg-info");
  if (HasExtension(device, "cl_nv_compiler_options")) image.add_flags("-cl-nv-verbose");
  return image;
}

}  // namespace

absl::StatusOr<OpenClProgram> BuildOpenCl(const cl::Context& context, const cl::Device& device,
                                          const v1::ProgramSource& source,
                                          const v1::ProgramImage* earlier) {
  OpenClProgram built{.image = earlier != nullptr ? *earlier : NewImage(device, source),
                      .kernels = {}};
  const std::string text = CompilerInput(source) + built.image.code();
  ASSIGN_OR_RETURN(const cl::Program program, Compile(context, device, text, built.image));
  for (const std::string& name : source.kernels()) {
    cl_int code = CL_SUCCESS;
    built.kernels.emplace_back(program, name.c_str(), &code);
    if (code == CL_INVALID_KERNEL_NAME) {
      return MissingKernel(
          source, name,
          absl::StrSplit(program.getInfo<CL_PROGRAM_KERNEL_NAMES>(), ';', absl::SkipEmpty()));
    }
    RETURN_IF_ERROR(CheckCl(code, "creating the kernel"));
  }
  if (earlier != nullptr) return built;

  const std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
  built.image.set_log(TidyLog(log));
  for (int index = 0; index < source.kernels_size(); ++index) {
    v1::KernelInfo& info = *built.image.add_kernels();
    ASSIGN_OR_RETURN(info, DescribeKernel(built.kernels[index], device));
    *info.mutable_resources() = ParsePtxasLog(log, info.symbol());
  }
  ResolveTypedefs(built.image, device, [&](const std::string& probe) {
    return Compile(context, device, text + probe, built.image);
  });
  return built;
}

}  // namespace gpucmp
