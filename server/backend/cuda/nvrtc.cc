#include <nvrtc.h>

#include <ranges>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "server/backend/compiler_input.h"
#include "server/backend/cuda/compilation.h"
#include "server/backend/cuda/signature.h"
#include "server/backend/shared_library.h"

namespace gpucmp {
namespace {

#define GPUCMP_NVRTC_FUNCTIONS(X) \
  X(nvrtcAddNameExpression)       \
  X(nvrtcCompileProgram)          \
  X(nvrtcCreateProgram)           \
  X(nvrtcDestroyProgram)          \
  X(nvrtcGetCUBIN)                \
  X(nvrtcGetCUBINSize)            \
  X(nvrtcGetErrorString)          \
  X(nvrtcGetLoweredName)          \
  X(nvrtcGetPTX)                  \
  X(nvrtcGetPTXSize)              \
  X(nvrtcGetProgramLog)           \
  X(nvrtcGetProgramLogSize)       \
  X(nvrtcVersion)

struct Library {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the second use declares a member.
#define GPUCMP_DECLARE(name) decltype(&::name) name = nullptr;
  GPUCMP_NVRTC_FUNCTIONS(GPUCMP_DECLARE)
#undef GPUCMP_DECLARE
  int major = 0;
  int minor = 0;
};

absl::StatusOr<Library> Load(const v1::Toolkit& toolkit) {
  // NVRTC loads this by name alone, which fails where its folder is not on the loader's path.
  SharedLibrary::Open(std::filesystem::path(toolkit.nvrtc())
                          .replace_filename("libnvrtc-builtins.so." + toolkit.version()))
      .IgnoreError();
  const absl::StatusOr<SharedLibrary> shared = SharedLibrary::Open(toolkit.nvrtc());
  if (!shared.ok()) return absl::UnavailableError(shared.status().message());
  Library library;
#define GPUCMP_BIND(name) RETURN_IF_ERROR(shared->Bind(#name, library.name));
  GPUCMP_NVRTC_FUNCTIONS(GPUCMP_BIND)
#undef GPUCMP_BIND
  library.nvrtcVersion(&library.major, &library.minor);
  return library;
}

std::vector<std::string> Flags(const Library& nvrtc, const v1::Toolkit& toolkit,
                               const v1::ProgramSource& source) {
  std::vector<std::string> flags(source.options().begin(), source.options().end());
  flags.push_back("-arch=" + (source.real_architecture().empty() ? source.virtual_architecture()
                                                                 : source.real_architecture()));
  flags.emplace_back("--ptxas-options=-v");
  // NVRTC's own cache, new in 12.9, returns the old cubin when only precision flags have changed.
  if (std::pair(nvrtc.major, nvrtc.minor) >= std::pair(12, 9)) flags.emplace_back("--no-cache");
  const std::filesystem::path headers =
      std::filesystem::path(toolkit.nvrtc()).parent_path().parent_path() / "include";
  if (std::error_code error; std::filesystem::exists(headers / "cuda_fp16.h", error)) {
    flags.push_back("--include-path=" + ValidUtf8(headers.string()));
  }
  return flags;
}

class Run {
 public:
  Run(const Library& nvrtc, const std::string& text, const std::vector<std::string>& names,
      const std::vector<std::string>& flags)
      : nvrtc_(nvrtc) {
    result_ = nvrtc.nvrtcCreateProgram(&program_, text.c_str(), "defines", 0, nullptr, nullptr);
    if (result_ != NVRTC_SUCCESS) return;
    for (const std::string& name : names) nvrtc.nvrtcAddNameExpression(program_, name.c_str());
    const std::vector pointers(std::from_range, flags | std::views::transform(&std::string::c_str));
    result_ = nvrtc.nvrtcCompileProgram(program_, static_cast<int>(flags.size()), pointers.data());
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() { nvrtc_.nvrtcDestroyProgram(&program_); }

  absl::Status status() const {
    if (result_ == NVRTC_SUCCESS) return absl::OkStatus();
    if (result_ == NVRTC_ERROR_COMPILATION || result_ == NVRTC_ERROR_INVALID_OPTION) {
      return absl::InvalidArgumentError(TidyLog(Log()));
    }
    return absl::UnavailableError(
        absl::StrCat(nvrtc_.nvrtcGetErrorString(result_), ": ", TidyLog(Log())));
  }
  std::string Log() const {
    return WithColonLines(Read(nvrtc_.nvrtcGetProgramLogSize, nvrtc_.nvrtcGetProgramLog));
  }
  std::string Ptx() const { return Read(nvrtc_.nvrtcGetPTXSize, nvrtc_.nvrtcGetPTX); }
  std::string Cubin() const { return Read(nvrtc_.nvrtcGetCUBINSize, nvrtc_.nvrtcGetCUBIN); }
  const char* Lowered(const std::string& name) const {
    const char* lowered = "";
    nvrtc_.nvrtcGetLoweredName(program_, name.c_str(), &lowered);
    return lowered;
  }

 private:
  std::string Read(decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get) const {
    size_t size = 0;
    get_size(program_, &size);
    std::string bytes(size, '\0');
    if (size > 0) get(program_, bytes.data());
    return bytes;
  }

  const Library& nvrtc_;
  nvrtcProgram program_ = nullptr;
  nvrtcResult result_;
};

}  // namespace

absl::StatusOr<Compilation> RunNvrtc(const v1::Toolkit& toolkit, const v1::ProgramSource& source,
                                     const std::vector<std::string>& kernels) {
  ASSIGN_OR_RETURN(const Library nvrtc, Load(toolkit));
  Compilation done;
  done.compiler = "NVRTC " + toolkit.version();
  done.flags = Flags(nvrtc, toolkit, source);
  std::vector<std::string> names;
  for (const std::string& kernel : kernels)
    names.insert(names.end(), {kernel, SignatureExpression(kernel)});
  const Run run(nvrtc, absl::StrCat(CompilerInput(source), SignatureProbe()), names, done.flags);
  RETURN_IF_ERROR(run.status());
  done.log = run.Log();
  done.ptx = run.Ptx();
  done.cubin = run.Cubin();
  for (const std::string& kernel : kernels)
    done.answers.push_back({run.Lowered(kernel), run.Lowered(SignatureExpression(kernel))});
  return done;
}

}  // namespace gpucmp
