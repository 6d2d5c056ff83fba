if(GPUCMP_HAS_CUDA)
  gpucmp_library(gpucmp_cuda
    SOURCES compiler.cc cuda_backend.cc devices.cc driver.cc module.cc nvcc.cc nvrtc.cc signature.cc
      toolkits.cc
    PUBLIC gpucmp_backend
    PRIVATE Boost::headers dep_re2)
  # After the system's own folders, because some toolkits bring old OpenCL headers along.
  target_compile_options(gpucmp_cuda PRIVATE -idirafter${GPUCMP_CUDA_INCLUDE})
else()
  gpucmp_library(gpucmp_cuda SOURCES no_toolkit.cc PUBLIC gpucmp_backend)
endif()
