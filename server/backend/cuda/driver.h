#pragma once

#include <cuda.h>

#include "absl/status/statusor.h"

namespace gpucmp {

// cuda.h turns most of these names into versioned ones, in the table and at every call alike.
#define GPUCMP_CUDA_FUNCTIONS(X)                 \
  X(cuCtxGetCurrent)                             \
  X(cuCtxSetCurrent)                             \
  X(cuDeviceGet)                                 \
  X(cuDeviceGetAttribute)                        \
  X(cuDeviceGetCount)                            \
  X(cuDeviceGetName)                             \
  X(cuDevicePrimaryCtxRelease)                   \
  X(cuDevicePrimaryCtxRetain)                    \
  X(cuDeviceTotalMem)                            \
  X(cuDriverGetVersion)                          \
  X(cuEventCreate)                               \
  X(cuEventDestroy)                              \
  X(cuEventRecord)                               \
  X(cuFuncGetAttribute)                          \
  X(cuFuncSetAttribute)                          \
  X(cuGetErrorName)                              \
  X(cuGetErrorString)                            \
  X(cuInit)                                      \
  X(cuLaunchKernel)                              \
  X(cuLinkAddData)                               \
  X(cuLinkComplete)                              \
  X(cuLinkCreate)                                \
  X(cuLinkDestroy)                               \
  X(cuMemAlloc)                                  \
  X(cuMemAllocHost)                              \
  X(cuMemFree)                                   \
  X(cuMemFreeHost)                               \
  X(cuMemcpyDtoHAsync)                           \
  X(cuMemcpyHtoDAsync)                           \
  X(cuModuleGetFunction)                         \
  X(cuModuleGetGlobal)                           \
  X(cuModuleLoadDataEx)                          \
  X(cuModuleUnload)                              \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  X(cuStreamCreate)                              \
  X(cuStreamDestroy)                             \
  X(cuStreamSynchronize)

// The driver's functions, loaded at run time so that one program also serves hosts without it.
struct CudaDriver {
  // Loads and initialises the driver, once for the process.
  static absl::StatusOr<const CudaDriver*> Get();

  // OK, or an error that names `what` failed and how.
  absl::Status Check(CUresult result, absl::string_view what) const;

// NOLINTNEXTLINE(bugprone-macro-parentheses): the second use declares a member.
#define GPUCMP_DECLARE(name) decltype(&::name) name = nullptr;
  GPUCMP_CUDA_FUNCTIONS(GPUCMP_DECLARE)
#undef GPUCMP_DECLARE
  // Bound to fixed versions: the header's choice would need a newer driver, or miss MIG instances.
  CUresult (*elapsed_time)(float* milliseconds, CUevent start, CUevent end) = nullptr;
  CUresult (*device_uuid)(CUuuid* uuid, CUdevice device) = nullptr;
  // New in CUDA 12.4. The last is null unless all are there.
  CUresult (*count_functions)(unsigned* count, CUmodule module) = nullptr;
  CUresult (*function_name)(const char** name, CUfunction function) = nullptr;
  CUresult (*parameter_info)(CUfunction function, size_t index, size_t* offset,
                             size_t* size) = nullptr;
  CUresult (*list_functions)(CUfunction* functions, unsigned count, CUmodule module) = nullptr;
};

}  // namespace gpucmp
