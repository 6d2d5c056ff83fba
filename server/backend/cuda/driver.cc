#include "server/backend/cuda/driver.h"

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "server/backend/shared_library.h"

namespace gpucmp {
namespace {

absl::StatusOr<CudaDriver> Load() {
  const absl::StatusOr<SharedLibrary> library = SharedLibrary::Open("libcuda.so.1");
  if (!library.ok()) {
    return absl::UnavailableError(
        absl::StrCat(library.status().message(), "; install NVIDIA's driver"));
  }
  CudaDriver cu;
#define GPUCMP_TEXT(name) #name
#define GPUCMP_BIND(name) RETURN_IF_ERROR(library->Bind(GPUCMP_TEXT(name), cu.name));
  GPUCMP_CUDA_FUNCTIONS(GPUCMP_BIND)
#undef GPUCMP_BIND
#undef GPUCMP_TEXT
  RETURN_IF_ERROR(library->Bind("cuEventElapsedTime", cu.elapsed_time));
  RETURN_IF_ERROR(library->Bind("cuDeviceGetUuid_v2", cu.device_uuid));
  if (library->Bind("cuModuleGetFunctionCount", cu.count_functions).ok() &&
      library->Bind("cuFuncGetName", cu.function_name).ok() &&
      library->Bind("cuFuncGetParamInfo", cu.parameter_info).ok()) {
    library->Bind("cuModuleEnumerateFunctions", cu.list_functions).IgnoreError();
  }
  const CUresult result = cu.cuInit(0);
  if (result == CUDA_ERROR_NO_DEVICE && std::getenv("CUDA_VISIBLE_DEVICES") != nullptr) {
    return absl::NotFoundError("CUDA_VISIBLE_DEVICES shows none");
  }
  if (const absl::Status status = cu.Check(result, "starting the CUDA driver"); !status.ok()) {
    return absl::UnavailableError(absl::StrCat(status.message(), "; see whether nvidia-smi works"));
  }
  return cu;
}

}  // namespace

absl::StatusOr<const CudaDriver*> CudaDriver::Get() {
  static const auto* const driver = new absl::StatusOr<CudaDriver>(Load());
  RETURN_IF_ERROR(driver->status());
  return &**driver;
}

absl::Status CudaDriver::Check(CUresult result, absl::string_view what) const {
  if (result == CUDA_SUCCESS) return absl::OkStatus();
  const char* name = nullptr;
  const char* text = nullptr;
  cuGetErrorName(result, &name);
  cuGetErrorString(result, &text);
  return {result == CUDA_ERROR_OUT_OF_MEMORY ? absl::StatusCode::kResourceExhausted
                                             : absl::StatusCode::kInternal,
          absl::StrCat(what, ": ", text == nullptr ? "unknown error" : text, " (",
                       name == nullptr ? absl::StrCat(result) : name, ")")};
}

}  // namespace gpucmp
