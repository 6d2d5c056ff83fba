// Every function that gpucmp loads and cuda.cc does not define succeeds, and does nothing.
#include "server/backend/cuda/driver.h"

#define GPUCMP_TEXT(name) #name
#define GPUCMP_IDLE(name)                                     \
  [[gnu::weak]] CUresult Idle##name() asm(GPUCMP_TEXT(name)); \
  CUresult Idle##name() { return CUDA_SUCCESS; }

// NOLINTBEGIN(misc-use-internal-linkage): they are exported, under their asm names.
GPUCMP_CUDA_FUNCTIONS(GPUCMP_IDLE)
#undef cuEventElapsedTime
GPUCMP_IDLE(cuEventElapsedTime)
GPUCMP_IDLE(cuDeviceGetUuid_v2)
// NOLINTEND(misc-use-internal-linkage)
