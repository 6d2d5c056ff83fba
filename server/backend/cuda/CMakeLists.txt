if(GPUCMP_HAS_CUDA)
  gpucmp_library(gpucmp_cuda
    SOURCES compiler.cc cuda_backend.cc devices.cc disassembler.cc driver.cc metrics.cc module.cc
      nvcc.cc nvrtc.cc profiler.cc signature.cc toolkits.cc
    PUBLIC gpucmp_backend
    PRIVATE Boost::headers dep_re2)
  # After the system's own folders, because some toolkits bring old OpenCL headers along.
  target_compile_options(gpucmp_cuda PRIVATE -idirafter${GPUCMP_CUDA_INCLUDE})
  find_path(GPUCMP_CUPTI_INCLUDE cupti_range_profiler.h
    HINTS ${GPUCMP_CUDA_INCLUDE} ${GPUCMP_CUDA_INCLUDE}/../extras/CUPTI/include)
  if(GPUCMP_CUPTI_INCLUDE)
    target_sources(gpucmp_cuda PRIVATE counters.cc)
    target_compile_options(gpucmp_cuda PRIVATE -idirafter${GPUCMP_CUPTI_INCLUDE})
  else()
    message(STATUS "Building without hardware counters: they take the CUPTI of CUDA 12.6 or later")
    target_sources(gpucmp_cuda PRIVATE no_cupti.cc)
  endif()
else()
  gpucmp_library(gpucmp_cuda SOURCES no_toolkit.cc PUBLIC gpucmp_backend)
endif()
