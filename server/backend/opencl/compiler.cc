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

using Flags = google::protobuf::RepeatedPtrField<std::string>;

class Compiler {
 public:
  Compiler(const cl::Context& context, const cl::Device& device, const v1::ProgramSource& source)
      : context_(context), device_(device), source_(source) {}

  absl::StatusOr<cl::Program> operator()(const std::string& text, const Flags& flags) const {
    const std::string options = absl::StrJoin(flags, " ");
    cl_int code = CL_SUCCESS;
    cl::Program program =
        source_.source().format() == v1::Source::PTX
            ? cl::Program(context_, {device_}, {{text.c_str(), text.c_str() + text.size() + 1}},
                          nullptr, &code)
            : cl::Program(context_, text, false, &code);
    RETURN_IF_ERROR(CheckCl(code, "creating the program"));
    code = program.build(device_, options.c_str());
    if (code == CL_INVALID_BUILD_OPTIONS) {
      return absl::InvalidArgumentError(absl::StrCat("the compiler does not accept the options ",
                                                     options, "\n", TidyLog(Log(program))));
    }
    // NVIDIA's driver can report what ptxas refuses as an invalid binary.
    if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BINARY) {
      return absl::InvalidArgumentError(TidyLog(Log(program)));
    }
    RETURN_IF_ERROR(CheckCl(code, "building"));
    return program;
  }

  std::string Log(const cl::Program& program) const {
    return WithSourceLines(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_), source_);
  }

 private:
  const cl::Context& context_;
  const cl::Device& device_;
  const v1::ProgramSource& source_;
};

// An image holds no binary: drivers keep those in caches of their own. NVIDIA's gives no log and
// overlooks changed headers, so there the image holds a kernel to append, whose random name is new
// to every stage of that cache. A new image gets a true compilation; an old one finds its entry.
v1::ProgramImage NewImage(const cl::Device& device, const v1::ProgramSource& source) {
  v1::ProgramImage image;
  *image.mutable_flags() = source.options();
  if (HasExtension(device, "cl_nv_compiler_options")) {
    std::random_device random;
    image.set_code(
        absl::StrCat("__kernel void gpucmp_", random(), "_", random(), "(int gpucmp_unused) {}\n"));
    image.add_flags("-cl-nv-verbose");
  }
  image.add_flags("-cl-kernel-arg-info");
  return image;
}

std::vector<std::string> KernelNames(const cl::Program& program) {
  return absl::StrSplit(
      program.getInfo<CL_PROGRAM_KERNEL_NAMES>(), ';',
      [](absl::string_view name) { return !name.empty() && !absl::StartsWith(name, "gpucmp_"); });
}

absl::StatusOr<std::vector<cl::Kernel>> CreateKernels(const cl::Program& program,
                                                      const v1::ProgramSource& source) {
  std::vector<cl::Kernel> kernels;
  const std::vector<std::string> wanted(source.kernels().begin(), source.kernels().end());
  for (const std::string& name : wanted.empty() ? KernelNames(program) : wanted) {
    cl_int code = CL_SUCCESS;
    kernels.emplace_back(program, name.c_str(), &code);
    if (code == CL_INVALID_KERNEL_NAME)
      return Missing(source, "kernel", name, KernelNames(program));
    RETURN_IF_ERROR(CheckCl(code, "creating the kernel"));
  }
  return kernels;
}

// Macros that give each kernel without parameters one.
std::string Padding(const cl::Program& program) {
  std::string macros;
  for (const std::string& name : KernelNames(program)) {
    if (cl::Kernel(program, name.c_str()).getInfo<CL_KERNEL_NUM_ARGS>() > 0) continue;
    absl::StrAppend(&macros, "#define ", name, "(gpucmp_none) ", name, "(int gpucmp_unused)\n");
  }
  return macros;
}

absl::StatusOr<OpenClProgram> BuildAnew(const Compiler& compile, const cl::Device& device,
                                        const v1::ProgramSource& source) {
  v1::ProgramImage image = NewImage(device, source);
  const Flags flags = image.flags();
  std::string text = CompilerInput(source) + image.code();
  absl::StatusOr<cl::Program> measured = compile(text, flags);
  absl::StatusOr<cl::Program> described = measured;
  // With -cl-kernel-arg-info, NVIDIA's compiler writes broken PTX for a kernel without parameters.
  // Then the program is built without that flag, and a padded copy supplies the signatures.
  if (absl::StrContains(measured.status().message(), "Parsing error near '}'")) {
    image.mutable_flags()->RemoveLast();
    measured = compile(text, image.flags());
    RETURN_IF_ERROR(measured.status());
    text = Padding(*measured) + text;
    described = compile(text, flags);
  }
  RETURN_IF_ERROR(described.status());
  ASSIGN_OR_RETURN(std::vector<cl::Kernel> kernels, CreateKernels(*measured, source));
  ASSIGN_OR_RETURN(const std::vector<cl::Kernel> copies, CreateKernels(*described, source));
  const std::string log = compile.Log(*measured);
  image.set_log(TidyLog(log));
  // NVIDIA's binary is PTX.
  if (!image.code().empty()) {
    for (const auto& binary : measured->getInfo<CL_PROGRAM_BINARIES>())
      image.mutable_ptx()->assign(binary.begin(), std::ranges::find(binary, '\0'));
  }
  for (size_t index = 0; index < kernels.size(); ++index) {
    const cl_ulong local = kernels[index].getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device);
    // NVIDIA's compiler refuses too much by itself, and its count includes a few bytes of its own.
    if (const cl_ulong most = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
        local > most && image.code().empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("the kernel has ", local, " bytes of local memory, and this device ", most));
    }
    const bool bare = kernels[index].getInfo<CL_KERNEL_NUM_ARGS>() == 0;
    v1::KernelInfo& info = *image.add_kernels();
    ASSIGN_OR_RETURN(info, DescribeKernel(bare ? kernels[index] : copies[index], device));
    *info.mutable_resources() = ParsePtxasLog(log, info.symbol());
  }
  ResolveTypedefs(image, device,
                  [&](const std::string& probe) { return compile(text + probe, flags); });
  return OpenClProgram{std::move(image), std::move(kernels)};
}

// For the crossover. PTX carries no signatures, but its launches have been checked under CUDA.
absl::StatusOr<OpenClProgram> BuildPtx(const Compiler& compile, const v1::ProgramSource& source) {
  v1::ProgramImage image;
  *image.mutable_flags() = source.options();
  ASSIGN_OR_RETURN(const cl::Program program, compile(source.source().content(), image.flags()));
  ASSIGN_OR_RETURN(std::vector<cl::Kernel> kernels, CreateKernels(program, source));
  for (int index = 0; index < source.kernels_size(); ++index) {
    v1::KernelInfo& info = *image.add_kernels();
    info.set_name(source.kernels(index));
    info.set_symbol(source.kernels(index));
    for (cl_uint left = kernels[index].getInfo<CL_KERNEL_NUM_ARGS>(); left > 0; --left)
      info.add_parameters();
  }
  return OpenClProgram{std::move(image), std::move(kernels)};
}

}  // namespace

absl::StatusOr<OpenClProgram> BuildOpenCl(const cl::Context& context, const cl::Device& device,
                                          const v1::ProgramSource& source,
                                          const v1::ProgramImage* earlier) {
  const Compiler compile(context, device, source);
  if (source.source().format() == v1::Source::PTX) return BuildPtx(compile, source);
  if (earlier == nullptr) return BuildAnew(compile, device, source);
  ASSIGN_OR_RETURN(const cl::Program program,
                   compile(CompilerInput(source) + earlier->code(), earlier->flags()));
  ASSIGN_OR_RETURN(std::vector<cl::Kernel> kernels, CreateKernels(program, source));
  return OpenClProgram{*earlier, std::move(kernels)};
}

}  // namespace gpucmp
