#include "server/backend/cuda/module.h"

#include <bit>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/status_macros.h"
#include "server/backend/compiler_input.h"
#include "server/backend/cuda/compiler.h"
#include "server/backend/cuda/signature.h"

namespace gpucmp {
namespace {

// For the driver's compiler. They only count for PTX.
struct JitOptions {
  explicit JitOptions(const v1::ProgramSource& source) {
    Set(CU_JIT_ERROR_LOG_BUFFER, std::bit_cast<uintptr_t>(log.data()));
    Set(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, log.size());
    for (const std::string& flag : source.options()) {
      if (flag == "-G") Set(CU_JIT_GENERATE_DEBUG_INFO, 1);
      if (uint32_t most = 0; flag.starts_with("-maxrregcount=") &&
                             absl::SimpleAtoi(flag.substr(flag.find('=') + 1), &most))
        Set(CU_JIT_MAX_REGISTERS, most);
    }
  }
  JitOptions(const JitOptions&) = delete;
  JitOptions& operator=(const JitOptions&) = delete;

  void Set(CUjit_option option, uintptr_t number) {
    keys.push_back(option);
    values.push_back(std::bit_cast<void*>(number));
  }

  std::string log = std::string(size_t{16} << 10, '\0');
  std::vector<CUjit_option> keys;
  std::vector<void*> values;
};

absl::StatusOr<CUmodule> Load(const CudaDriver& cu, const v1::ProgramSource& source,
                              const std::string& architecture, const std::string& code) {
  JitOptions jit(source);
  CUmodule handle = nullptr;
  const CUresult result = cu.cuModuleLoadDataEx(&handle, code.c_str(), jit.keys.size(),
                                                jit.keys.data(), jit.values.data());
  const absl::Status status = cu.Check(result, "loading the program");
  if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
    return absl::InvalidArgumentError("it holds no code for this GPU; compile it with -arch=" +
                                      architecture);
  if (result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
      result == CUDA_ERROR_INVALID_IMAGE || result == CUDA_ERROR_INVALID_SOURCE)
    return absl::InvalidArgumentError(TidyLog(absl::StrCat(status.message(), "\n", jit.log)));
  RETURN_IF_ERROR(status);
  return handle;
}

absl::StatusOr<std::vector<v1::KernelInfo>> ListEntries(const CudaDriver& cu, CUmodule module) {
  if (cu.list_functions == nullptr)
    return absl::UnavailableError("a cubin takes a driver of CUDA 12.4 or later; give PTX instead");
  unsigned count = 0;
  RETURN_IF_ERROR(cu.Check(cu.count_functions(&count, module), "counting kernels"));
  std::vector<CUfunction> functions(count);
  if (count > 0)
    RETURN_IF_ERROR(
        cu.Check(cu.list_functions(functions.data(), count, module), "listing kernels"));
  std::vector<v1::KernelInfo> entries;
  for (CUfunction function : functions) {
    const char* symbol = "";
    RETURN_IF_ERROR(cu.Check(cu.function_name(&symbol, function), "naming a kernel"));
    // The list's functions may not be loaded yet.
    RETURN_IF_ERROR(
        cu.Check(cu.cuModuleGetFunction(&function, module, symbol), "loading a kernel"));
    std::vector<uint32_t> sizes;
    for (size_t offset = 0, size = 0;
         cu.parameter_info(function, sizes.size(), &offset, &size) == CUDA_SUCCESS;)
      sizes.push_back(size);
    entries.push_back(DescribeEntry(symbol, sizes));
  }
  return entries;
}

// A variable's name is mangled only in a namespace.
std::string SymbolOfVariable(const std::string& name) {
  const std::vector<std::string> parts = absl::StrSplit(name, "::");
  std::string mangled = "_ZN";
  for (const std::string& part : parts) absl::StrAppend(&mangled, part.size(), part);
  return parts.size() == 1 ? name : mangled + "E";
}

}  // namespace

absl::StatusOr<std::string> CubinOf(const CudaDriver& cu, const v1::ProgramSource& source,
                                    const v1::ProgramImage& image) {
  if (image.code().starts_with("\177ELF")) return image.code();
  constexpr const char* kWhat = "compiling the PTX";
  JitOptions jit(source);
  CUlinkState state = nullptr;
  RETURN_IF_ERROR(cu.Check(
      cu.cuLinkCreate(jit.keys.size(), jit.keys.data(), jit.values.data(), &state), kWhat));
  const std::unique_ptr<CUlinkState_st, decltype(cu.cuLinkDestroy)> owner(state, cu.cuLinkDestroy);
  std::string ptx = image.code();
  RETURN_IF_ERROR(cu.Check(cu.cuLinkAddData(state, CU_JIT_INPUT_PTX, ptx.data(), ptx.size() + 1,
                                            "program", 0, nullptr, nullptr),
                           kWhat));
  void* cubin = nullptr;
  size_t size = 0;
  RETURN_IF_ERROR(cu.Check(cu.cuLinkComplete(state, &cubin, &size), kWhat));
  return std::string(static_cast<const char*>(cubin), size);
}

absl::StatusOr<std::shared_ptr<CUmod_st>> LoadModule(const CudaDriver& cu,
                                                     const v1::ProgramSource& source,
                                                     const std::string& architecture,
                                                     v1::ProgramImage& image) {
  ASSIGN_OR_RETURN(CUmodule handle, Load(cu, source, architecture, image.code()));
  std::shared_ptr<CUmod_st> module(handle, cu.cuModuleUnload);
  if (source.source().format() != v1::Source::CUBIN || !image.kernels().empty()) return module;
  ASSIGN_OR_RETURN(const std::vector<v1::KernelInfo> entries, ListEntries(cu, handle));
  if (source.kernels().empty()) image.mutable_kernels()->Assign(entries.begin(), entries.end());
  for (const std::string& name : source.kernels())
    RETURN_IF_ERROR(AddKernels(source, name, entries, image));
  for (const std::string& name : source.symbols()) image.add_symbols(SymbolOfVariable(name));
  // The driver does not list variables.
  image.set_has_state(true);
  return module;
}

}  // namespace gpucmp
