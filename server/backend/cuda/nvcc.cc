#include <re2/re2.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/process.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "server/backend/compiler_input.h"
#include "server/backend/cuda/compilation.h"
#include "server/backend/cuda/signature.h"

namespace gpucmp {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostOutputBytes = size_t{256} << 20;

// Host code is parsed, but never compiled or run. So what CUDA has removed from its host API, or
// given other parameters, only needs a declaration.
constexpr const char* kRemoved = R"(#line 1 "gpucmp-removed"
#define GPUCMP_REMOVED(name) template <class... gpucmp_A> cudaError_t name(gpucmp_A&&...);
GPUCMP_REMOVED(cudaThreadSynchronize) GPUCMP_REMOVED(cudaThreadExit)
GPUCMP_REMOVED(cudaThreadSetLimit) GPUCMP_REMOVED(cudaThreadGetLimit)
GPUCMP_REMOVED(cudaThreadSetCacheConfig) GPUCMP_REMOVED(cudaThreadGetCacheConfig)
GPUCMP_REMOVED(cudaSetDoubleForDevice) GPUCMP_REMOVED(cudaSetDoubleForHost)
GPUCMP_REMOVED(cudaConfigureCall) GPUCMP_REMOVED(cudaSetupArgument) GPUCMP_REMOVED(cudaLaunch)
GPUCMP_REMOVED(cudaLaunchCooperativeKernelMultiDevice)
GPUCMP_REMOVED(cudaBindTexture) GPUCMP_REMOVED(cudaBindTexture2D)
GPUCMP_REMOVED(cudaBindTextureToArray) GPUCMP_REMOVED(cudaBindTextureToMipmappedArray)
GPUCMP_REMOVED(cudaUnbindTexture) GPUCMP_REMOVED(cudaGetTextureAlignmentOffset)
GPUCMP_REMOVED(cudaGetTextureReference) GPUCMP_REMOVED(cudaBindSurfaceToArray)
GPUCMP_REMOVED(cudaProfilerInitialize) GPUCMP_REMOVED(cudaMemAdvise)
GPUCMP_REMOVED(cudaMemPrefetchAsync) GPUCMP_REMOVED(cudaGraphAddDependencies)
GPUCMP_REMOVED(cudaGraphExecUpdate)
struct gpucmp_properties : cudaDeviceProp {
  int clockRate, memoryClockRate, deviceOverlap, kernelExecTimeoutEnabled, computeMode,
      maxTexture1DLinear, singleToDoublePrecisionPerfRatio, cooperativeMultiDeviceLaunch;
};
#define cudaDeviceProp gpucmp_properties
struct gpucmp_attributes : cudaPointerAttributes { cudaMemoryType memoryType; int isManaged; };
#define cudaPointerAttributes gpucmp_attributes
)";

// Only for a source that makes the call, since others may define what cuda.h does.
constexpr const char* kOldContext = R"(
#include <cuda.h>
CUresult cuCtxCreate(CUcontext*, unsigned, CUdevice);
)";

// Only for a source that uses the word as a template, since others may have it as a name.
constexpr const char* kTexture = R"(
template <class gpucmp_T, int = 1, cudaTextureReadMode = cudaReadModeElementType> struct texture {
  int normalized;
  cudaTextureFilterMode filterMode;
  cudaTextureAddressMode addressMode[3];
  cudaChannelFormatDesc channelDesc;
};
)";

constexpr const char* kTextureReference = R"(\btexture\s*<)";

bool Holds(const v1::ProgramSource& source, const char* expression) {
  const RE2 pattern(expression, RE2::Latin1);
  const auto has = [&](const v1::Source& file) {
    return RE2::PartialMatch(file.content(), pattern);
  };
  return has(source.source()) || std::ranges::any_of(source.headers().files(), has);
}

// The kernels' addresses stand in variables, so the PTX shows their mangled names.
std::string Input(const v1::ProgramSource& source, const std::vector<std::string>& kernels) {
  std::string text = absl::StrCat(kRemoved, Holds(source, kTextureReference) ? kTexture : "",
                                  Holds(source, R"(\bcuCtxCreate\b)") ? kOldContext : "",
                                  "#line 1 \"defines\"\n", CompilerInput(source), SignatureProbe());
  for (size_t index = 0; index < kernels.size(); ++index) {
    absl::StrAppend(&text, "__device__ const void* gpucmp_answer", index, "[] = {(const void*)",
                    kernels[index], ", (const void*)", SignatureExpression(kernels[index]), "};\n");
  }
  return text;
}

// Returns its log.
absl::StatusOr<std::string> Execute(const std::vector<std::string>& command,
                                    const fs::path& folder) {
  Environment environment = WorkerEnvironment();
  environment["TMPDIR"] = folder;
  ASSIGN_OR_RETURN(const Finished done, RunToEnd(command, environment, size_t{4} << 20));
  const int status = done.wait_status;
  std::string text = WithColonLines(done.output);
  if (status == 0) return text;
  if (RE2::PartialMatch(text, "Failed to preprocess host compiler|unsupported GNU version"))
    return absl::UnavailableError(
        "nvcc has no host compiler that it can use; install a g++ that it supports in /usr/bin:\n" +
        TidyLog(text));
  return absl::InvalidArgumentError(TidyLog(text.empty() ? "nvcc " + DescribeExit(status) : text));
}

// A host's default GCC is often newer than its nvcc supports, so the system's others get a turn.
absl::StatusOr<std::string> ExecuteWithAnyGcc(std::vector<std::string> command,
                                              const fs::path& folder,
                                              std::vector<std::string>& flags) {
  absl::StatusOr<std::string> log = Execute(command, folder);
  if (!absl::IsUnavailable(log.status())) return log;
  command.emplace_back();
  for (const fs::path& compiler : Glob("/usr/bin/g++{,-[0-9]*}")) {
    command.back() = "-ccbin=" + ValidUtf8(compiler.string());
    absl::StatusOr<std::string> next = Execute(command, folder);
    if (absl::IsUnavailable(next.status())) continue;
    flags.push_back(command.back());
    return next;
  }
  return log;
}

}  // namespace

absl::StatusOr<Compilation> RunNvcc(const v1::Toolkit& toolkit, const v1::ProgramSource& source,
                                    const std::vector<std::string>& kernels) {
  Compilation done;
  done.compiler = "nvcc " + toolkit.version();
  done.flags.assign(source.options().begin(), source.options().end());
  const bool real = !source.real_architecture().empty();
  done.flags.push_back("-arch=" + source.virtual_architecture());
  if (real)
    done.flags.insert(done.flags.end(), {"-code=" + source.real_architecture(), "-Xptxas=-v"});
  done.flags.emplace_back(real ? "-cubin" : "-ptx");

  std::string name = "nvcc-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    return absl::UnavailableError(SystemError("cannot run nvcc").message());
  const fs::path folder = name;
  const absl::Cleanup remove = [&] {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  };
  absl::Status written = WriteFile(folder / "gpucmp.cu", Input(source, kernels));
  written.Update(WriteFile(folder / "moved/nvToolsExt.h", "#include <nvtx3/nvToolsExt.h>\n"));
  if (!written.ok()) return absl::UnavailableError(written.message());
  std::vector<std::string> command = {toolkit.nvcc(),
                                      "-isystem",
                                      folder / "moved",
                                      "--keep",
                                      "--keep-dir",
                                      folder,
                                      "-o",
                                      folder / (real ? "gpucmp.cubin" : "gpucmp.ptx"),
                                      folder / "gpucmp.cu"};
  command.insert(command.end(), done.flags.begin(), done.flags.end());
  absl::StatusOr<std::string> log = ExecuteWithAnyGcc(std::move(command), folder, done.flags);
  if (absl::IsInvalidArgument(log.status()) && Holds(source, kTextureReference) &&
      RE2::PartialMatch(std::string(log.status().message()), R"(\btex[123]D)")) {
    return absl::InvalidArgumentError(
        absl::StrCat("its device code reads texture references, which CUDA 12 removed; move the "
                     "kernel to measure into a file without them\n",
                     log.status().message()));
  }
  ASSIGN_OR_RETURN(done.log, std::move(log));
  ASSIGN_OR_RETURN(done.ptx, ReadFile(folder / "gpucmp.ptx", kMostOutputBytes));
  ASSIGN_OR_RETURN(done.cubin, real ? ReadFile(folder / "gpucmp.cubin", kMostOutputBytes) : "");
  for (size_t index = 0; index < kernels.size(); ++index) {
    Compilation::Answer& answer = done.answers.emplace_back();
    RE2::PartialMatch(
        done.ptx,
        RE2(absl::StrCat("gpucmp_answer", index, R"(\[2\] = \{([\w$]+), ([\w$]+)\})"), RE2::Latin1),
        &answer.symbol, &answer.signature);
  }
  return done;
}

}  // namespace gpucmp
