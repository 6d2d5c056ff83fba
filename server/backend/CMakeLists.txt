gpucmp_library(gpucmp_backend
  SOURCES compiler_input.cc host.cc instruction_mix.cc nvml.cc ptxas_log.cc shared_library.cc
  PUBLIC gpucmp_common
  PRIVATE dep_re2 ${CMAKE_DL_LIBS})

add_subdirectory(cuda)
add_subdirectory(opencl)
