#include "server/backend/cuda/compiler.h"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "server/backend/compiler_input.h"
#include "server/backend/cuda/compilation.h"
#include "server/backend/cuda/signature.h"
#include "server/backend/ptxas_log.h"

namespace gpucmp {
namespace {

using Compiler = decltype(&RunNvrtc);

absl::Status AddSymbols(const v1::ProgramSource& source, const std::string& ptx,
                        v1::ProgramImage& image) {
  const std::vector<std::string> variables = VariablesOf(ptx, /*constants=*/true);
  const std::vector names(std::from_range, variables | std::views::transform(NameOfSymbol));
  for (const std::string& wanted : source.symbols()) {
    auto found = std::ranges::find(names, wanted);
    if (found == names.end()) found = std::ranges::find_if(names, std::bind_front(Names, wanted));
    if (found == names.end()) return Missing(source, "variable", wanted, names);
    image.add_symbols(variables[found - names.begin()]);
  }
  image.set_has_state(!source.symbols().empty() || !VariablesOf(ptx, /*constants=*/false).empty());
  return absl::OkStatus();
}

// `asked` are the kernels that the compilation answers for. Others are looked for in its PTX.
absl::StatusOr<v1::ProgramImage> MakeImage(const v1::ProgramSource& source, const Compilation& done,
                                           const std::vector<std::string>& asked) {
  v1::ProgramImage image;
  image.set_code(done.cubin.empty() ? done.ptx : done.cubin);
  image.set_ptx(done.ptx.substr(0, done.ptx.find('\0')));
  image.set_compiler(done.compiler);
  image.mutable_flags()->Assign(done.flags.begin(), done.flags.end());
  image.set_log(TidyLog(done.log));
  for (const std::string& name : source.kernels()) {
    const auto place = std::ranges::find(asked, name);
    if (place == asked.end()) {
      RETURN_IF_ERROR(AddKernels(source, name, EntriesOf(done.ptx), image));
      continue;
    }
    const Compilation::Answer& answer = done.answers[place - asked.begin()];
    // nvcc also takes the address of a function that is no kernel.
    if (answer.symbol.empty()) return Missing(source, "kernel", name, {});
    v1::KernelInfo& kernel = *image.add_kernels();
    kernel.set_name(name);
    kernel.set_symbol(answer.symbol);
    for (const v1::Parameter& parameter : ParseSignature(answer.signature))
      *kernel.add_parameters() = parameter;
  }
  for (v1::KernelInfo& kernel : *image.mutable_kernels())
    *kernel.mutable_resources() = ParsePtxasLog(done.log, kernel.symbol());
  RETURN_IF_ERROR(AddSymbols(source, done.ptx, image));
  return image;
}

void AskForAll(const std::string& ptx, v1::ProgramSource& source) {
  for (const v1::KernelInfo& entry : EntriesOf(ptx)) {
    if (!std::ranges::contains(source.kernels(), entry.name())) source.add_kernels(entry.name());
  }
}

absl::StatusOr<v1::ProgramImage> CompileWith(Compiler compiler, const v1::Toolkit& toolkit,
                                             v1::ProgramSource source) {
  const auto run = [&](const std::vector<std::string>& asked) -> absl::StatusOr<v1::ProgramImage> {
    const std::vector addresses(std::from_range, asked | std::views::transform(KernelExpression));
    ASSIGN_OR_RETURN(const Compilation done, compiler(toolkit, source, addresses));
    return MakeImage(source, done, asked);
  };
  if (source.kernels().empty()) {
    ASSIGN_OR_RETURN(const Compilation done, compiler(toolkit, source, {}));
    AskForAll(done.ptx, source);
  }
  std::vector<std::string> asked(source.kernels().begin(), source.kernels().end());
  absl::StatusOr<v1::ProgramImage> image = run(asked);
  // A name that is overloaded, short of its namespace or wrong fails among gpucmp's own lines.
  const absl::string_view log = image.status().message();
  if (!absl::IsInvalidArgument(image.status()) ||
      (!absl::StrContains(log, "gpucmp-signature") && !absl::StrContains(log, "__nv_name_map")))
    return image;
  std::erase_if(
      asked, [](const std::string& name) { return name.find_first_of("<(") == std::string::npos; });
  return std::ssize(asked) == source.kernels_size() ? image : run(asked);
}

// The command by which a user makes what this host cannot.
std::string CubinCommand(const v1::ProgramSource& source, const std::string& architecture) {
  std::string command = "nvcc -cubin -arch=" + architecture;
  const auto add = [&](const std::string& word) { command += " " + QuoteForShell(word); };
  for (const std::string& flag : source.options()) {
    if (!flag.starts_with("-I")) add(flag);
  }
  for (const std::string& folder : source.headers().include_dirs())
    add(absl::StrCat("-I", source.headers().prefix(), folder));
  for (const auto& [name, value] : source.defines()) add(absl::StrCat("-D", name, "=", value));
  add("-o");
  add(std::filesystem::path(source.source().name()).replace_extension(".cubin"));
  add(source.source().name());
  return command;
}

absl::StatusOr<v1::ProgramImage> CompileSource(const v1::Toolkit& toolkit,
                                               const v1::ProgramSource& source,
                                               const std::string& architecture) {
  // NVRTC makes machine code only from the PTX of the same architecture.
  const bool split = !source.real_architecture().empty() &&
                     absl::StripPrefix(source.real_architecture(), "sm_") !=
                         absl::StripPrefix(source.virtual_architecture(), "compute_");
  if (split && source.compiler() == v1::NVRTC)
    return absl::InvalidArgumentError(
        "only nvcc makes the code of one architecture from the PTX of another");
  absl::StatusOr<v1::ProgramImage> image = absl::UnavailableError("");
  if (source.compiler() != v1::NVCC && !split) {
    image = CompileWith(RunNvrtc, toolkit, source);
    if (!absl::IsInvalidArgument(image.status()) || source.compiler() == v1::NVRTC) return image;
  }
  const bool tried = absl::IsInvalidArgument(image.status());
  if (toolkit.nvcc().empty()) {
    return absl::Status(
        image.status().code(),
        absl::StrCat(image.status().message(),
                     tried ? "\nHost code and the host's headers need nvcc" : "This needs nvcc",
                     ", which this host's CUDA ", toolkit.version(),
                     " lacks. Run this where there is one, and give the .cubin as the source:\n  ",
                     CubinCommand(source, architecture)));
  }
  absl::StatusOr<v1::ProgramImage> second = CompileWith(RunNvcc, toolkit, source);
  if (tried && absl::IsUnavailable(second.status()))
    return absl::InvalidArgumentError(
        absl::StrCat(image.status().message(), "\n", second.status().message()));
  // A flag that only NVRTC has shows that the source is meant for it.
  if (tried && absl::StrContains(second.status().message(), "Unknown option")) return image;
  return second;
}

}  // namespace

absl::Status AddKernels(const v1::ProgramSource& source, const std::string& name,
                        const std::vector<v1::KernelInfo>& entries, v1::ProgramImage& image) {
  std::vector<std::string> present;
  const int before = image.kernels_size();
  const bool exact = std::ranges::contains(entries, name, &v1::KernelInfo::name);
  for (const v1::KernelInfo& entry : entries) {
    present.push_back(entry.name());
    if (exact ? entry.name() == name : entry.symbol() == name || Names(name, entry.name()))
      (*image.add_kernels() = entry).set_name(name);
  }
  if (image.kernels_size() > before) return absl::OkStatus();
  return absl::NotFoundError(
      absl::StrCat(Missing(source, "kernel", name, present).message(),
                   absl::StrContains(source.source().content(), "template")
                       ? "; a template needs its arguments, as in " + Quote(name + "<float>")
                       : ""));
}

absl::StatusOr<v1::ProgramImage> CompileCuda(const std::vector<v1::Toolkit>& toolkits,
                                             v1::ProgramSource source,
                                             const std::string& architecture) {
  if (source.source().format() == v1::Source::PTX) {
    Compilation given;
    given.ptx = std::string(absl::StripPrefix(source.source().content(), "\xEF\xBB\xBF"));
    given.flags.assign(source.options().begin(), source.options().end());
    if (source.kernels().empty()) AskForAll(given.ptx, source);
    return MakeImage(source, given, {});
  }
  const auto toolkit = source.toolkit().empty()
                           ? toolkits.begin()
                           : std::ranges::find(toolkits, source.toolkit(), &v1::Toolkit::version);
  if (toolkit == toolkits.end()) {
    return absl::UnavailableError(
        absl::StrCat("this host has no CUDA toolkit. Install one, or run this where there is one "
                     "and give the .cubin as the source:\n  ",
                     CubinCommand(source, architecture)));
  }
  if (source.virtual_architecture().empty()) {
    source.set_virtual_architecture(absl::StrReplaceAll(architecture, {{"sm_", "compute_"}}));
    source.set_real_architecture(architecture);
  }
  if (source.real_architecture().empty() &&
      std::ranges::any_of(source.options(),
                          [](const std::string& flag) { return flag.starts_with("-Xptxas"); })) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the driver has to compile the PTX for ", source.virtual_architecture(),
        " for this GPU, and takes no -Xptxas; leave the architecture out, or name ", architecture));
  }
  absl::StatusOr<v1::ProgramImage> image = CompileSource(*toolkit, source, architecture);
  if (!absl::StrContains(image.status().message(), "Unsupported gpu architecture") &&
      !absl::StrContains(image.status().message(), "invalid value for --gpu-architecture"))
    return image;
  return absl::InvalidArgumentError(absl::StrCat(
      "CUDA ", toolkit->version(), " does not compile for ", source.virtual_architecture(),
      "; leave the architecture out of the options, or choose another toolkit"));
}

}  // namespace gpucmp
