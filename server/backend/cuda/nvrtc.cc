#include "server/backend/cuda/nvrtc.h"

#include <nvrtc.h>
#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "server/backend/compiler_input.h"
#include "server/backend/cuda/signature.h"
#include "server/backend/ptxas_log.h"
#include "server/backend/shared_library.h"

namespace gpucmp {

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

struct Nvrtc::Library {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the second use declares a member.
#define GPUCMP_DECLARE(name) decltype(&::name) name = nullptr;
  GPUCMP_NVRTC_FUNCTIONS(GPUCMP_DECLARE)
#undef GPUCMP_DECLARE
  std::filesystem::path path;
  int major = 0;
  int minor = 0;
};

namespace {

using Library = Nvrtc::Library;

constexpr int kOldestMajor = 12;

absl::StatusOr<SharedLibrary> Locate(int newest_major) {
  std::vector<std::string> folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const std::string root = Getenv(variable); !root.empty()) {
      folders.insert(folders.end(), {root + "/lib64/", root + "/lib/"});
    }
  }
  folders.insert(folders.end(), {"", "/usr/local/cuda/lib64/", "/opt/cuda/lib64/"});
  for (const std::string& folder : folders) {
    for (int major = newest_major; major >= kOldestMajor; --major) {
      auto library = SharedLibrary::Open(absl::StrCat(folder, "libnvrtc.so.", major));
      if (library.ok()) return library;
    }
  }
  return absl::UnavailableError(absl::StrCat(
      "no NVRTC that this driver supports (CUDA ", kOldestMajor, " up to the driver's ",
      newest_major, ") was found; install a CUDA toolkit, or set CUDA_HOME to its folder"));
}

std::vector<std::string> Flags(const Library& nvrtc, const v1::ProgramSource& source,
                               const std::string& architecture) {
  std::vector<std::string> flags(source.options().begin(), source.options().end());
  if (std::ranges::none_of(flags, [](const std::string& flag) {
        return flag.starts_with("-arch") || flag.starts_with("--gpu-architecture");
      })) {
    flags.push_back("--gpu-architecture=" + architecture);
  }
  flags.emplace_back("--ptxas-options=-v");
  // NVRTC's own cache, new in 12.9, returns the old cubin when only precision flags have changed.
  if (std::pair(nvrtc.major, nvrtc.minor) >= std::pair(12, 9)) flags.emplace_back("--no-cache");
  const std::filesystem::path headers = nvrtc.path.parent_path().parent_path() / "include";
  if (std::error_code error; std::filesystem::exists(headers / "cuda_fp16.h", error)) {
    flags.push_back("--include-path=" + ValidUtf8(headers.string()));
  }
  return flags;
}

// One run of the compiler.
class Compilation {
 public:
  Compilation(const Library& nvrtc, const std::string& text, const std::vector<std::string>& names,
              const std::vector<std::string>& flags)
      : nvrtc_(nvrtc) {
    result_ = nvrtc.nvrtcCreateProgram(&program_, text.c_str(), "defines", 0, nullptr, nullptr);
    if (result_ != NVRTC_SUCCESS) return;
    for (const std::string& name : names) nvrtc.nvrtcAddNameExpression(program_, name.c_str());
    std::vector<const char*> pointers(flags.size());
    std::ranges::transform(flags, pointers.begin(), &std::string::c_str);
    result_ = nvrtc.nvrtcCompileProgram(program_, static_cast<int>(flags.size()), pointers.data());
  }
  Compilation(const Compilation&) = delete;
  Compilation& operator=(const Compilation&) = delete;
  ~Compilation() { nvrtc_.nvrtcDestroyProgram(&program_); }

  absl::Status status() const {
    if (result_ == NVRTC_SUCCESS) return absl::OkStatus();
    if (result_ == NVRTC_ERROR_COMPILATION || result_ == NVRTC_ERROR_INVALID_OPTION) {
      return absl::InvalidArgumentError(TidyLog(Log()));
    }
    return absl::UnavailableError(
        absl::StrCat(nvrtc_.nvrtcGetErrorString(result_), ": ", TidyLog(Log())));
  }
  // Places read "k.cu:4:", as editors know them, rather than "k.cu(4):".
  std::string Log() const {
    std::string log = Read(nvrtc_.nvrtcGetProgramLogSize, nvrtc_.nvrtcGetProgramLog);
    RE2::GlobalReplace(&log, RE2(R"((?m)^(\S[^\n]*?)\((\d+)\): )", RE2::Latin1), R"(\1:\2: )");
    return log;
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

// A wrong kernel name fails the build too, with errors about gpucmp's own declarations. The
// source by itself shows whose fault it is.
absl::Status ExplainFailure(const Library& nvrtc, const v1::ProgramSource& source,
                            const std::vector<std::string>& flags, const absl::Status& failure) {
  const Compilation plain(nvrtc, CompilerInput(source), {}, flags);
  RETURN_IF_ERROR(plain.status());
  const std::vector<std::string> present = KernelNames(plain.Ptx());
  for (const std::string& kernel : source.kernels()) {
    const auto count = std::ranges::count(present, kernel);
    if (count > 1) {
      return absl::NotFoundError(absl::StrCat(
          "kernel ", Quote(kernel), " is overloaded; give the one to measure its own name"));
    }
    if (count == 0 && !absl::StrContains(kernel, '<'))
      return MissingKernel(source, kernel, present);
  }
  return failure;
}

}  // namespace

absl::StatusOr<Nvrtc> Nvrtc::Load(int newest_major) {
  ASSIGN_OR_RETURN(const SharedLibrary shared, Locate(newest_major));
  auto library = std::make_shared<Library>();
#define GPUCMP_BIND(name) RETURN_IF_ERROR(shared.Bind(#name, library->name));
  GPUCMP_NVRTC_FUNCTIONS(GPUCMP_BIND)
#undef GPUCMP_BIND
  library->path = shared.Path();
  library->nvrtcVersion(&library->major, &library->minor);
  // NVRTC loads this by name alone, which fails where its folder is not on the loader's path.
  SharedLibrary::Open(absl::StrCat(library->path.parent_path().string(), "/libnvrtc-builtins.so.",
                                   library->major, ".", library->minor))
      .IgnoreError();
  return Nvrtc(std::move(library));
}

std::string Nvrtc::Name() const {
  return absl::StrCat("NVRTC ", library_->major, ".", library_->minor);
}

std::string Nvrtc::Identity() const { return FileIdentity(library_->path); }

absl::StatusOr<v1::ProgramImage> Nvrtc::Compile(const v1::ProgramSource& source,
                                                const std::string& architecture) const {
  const std::vector<std::string> flags = Flags(*library_, source, architecture);
  std::vector<std::string> names;
  for (const std::string& kernel : source.kernels()) {
    names.insert(names.end(), {kernel, SignatureExpression(kernel)});
  }
  const Compilation compilation(*library_, absl::StrCat(CompilerInput(source), SignatureProbe()),
                                names, flags);
  if (const absl::Status status = compilation.status(); !status.ok()) {
    return ExplainFailure(*library_, source, flags, status);
  }
  v1::ProgramImage image;
  image.set_code(compilation.Cubin());
  if (image.code().empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "these options make no machine code; leave the architecture out, or name ", architecture));
  }
  image.mutable_flags()->Assign(flags.begin(), flags.end());
  const std::string log = compilation.Log();
  image.set_log(TidyLog(log));
  image.set_has_state(HasVariables(compilation.Ptx()));
  for (const std::string& name : source.kernels()) {
    v1::KernelInfo& kernel = *image.add_kernels();
    kernel.set_name(name);
    kernel.set_symbol(compilation.Lowered(name));
    const auto parameters = ParseSignature(compilation.Lowered(SignatureExpression(name)));
    kernel.mutable_parameters()->Assign(parameters.begin(), parameters.end());
    *kernel.mutable_resources() = ParsePtxasLog(log, kernel.symbol());
  }
  return image;
}

}  // namespace gpucmp
