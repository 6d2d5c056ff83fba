find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost REQUIRED)
find_package(CLI11 REQUIRED)
find_package(OpenCL REQUIRED)
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
pkg_check_modules(muparser REQUIRED IMPORTED_TARGET muparser)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(absl REQUIRED IMPORTED_TARGET
  absl_statusor absl_strings absl_str_format absl_time absl_synchronization absl_cleanup)
pkg_check_modules(protobuf REQUIRED IMPORTED_TARGET protobuf)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)
add_library(gpucmp_grpc_reflection INTERFACE)
target_link_libraries(gpucmp_grpc_reflection INTERFACE ${GRPC_REFLECTION})

# Only headers are needed: the driver and NVRTC are loaded at run time.
if(GPUCMP_CUDA)
  find_path(GPUCMP_CUDA_INCLUDE nvrtc.h
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH
    PATHS /usr/local/cuda /opt/cuda
    PATH_SUFFIXES include)
endif()
if(GPUCMP_CUDA AND GPUCMP_CUDA_INCLUDE)
  set(GPUCMP_HAS_CUDA ON)
  message(STATUS "Building for CUDA and OpenCL, with the headers in ${GPUCMP_CUDA_INCLUDE}")
else()
  message(STATUS "Building for OpenCL alone: no CUDA toolkit (set CUDA_HOME to name one)")
endif()
