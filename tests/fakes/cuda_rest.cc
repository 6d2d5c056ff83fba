// Every function that gpucmp loads and cuda.cc does not define fails.
#include "server/backend/cuda/driver.h"

#define GPUCMP_TEXT(name) #name
#define GPUCMP_FAIL(name)                                     \
  [[gnu::weak]] CUresult Fail##name() asm(GPUCMP_TEXT(name)); \
  CUresult Fail##name() { return CUDA_ERROR_NOT_SUPPORTED; }

GPUCMP_CUDA_FUNCTIONS(GPUCMP_FAIL)
#undef cuEventElapsedTime
GPUCMP_FAIL(cuEventElapsedTime)
