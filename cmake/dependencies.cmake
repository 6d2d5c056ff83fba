find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenCL REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(pugixml REQUIRED)
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
pkg_check_modules(muparser REQUIRED IMPORTED_TARGET muparser)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-pull)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# Every HTML report carries Chart.js 3 and its licence.
find_file(GPUCMP_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
find_file(GPUCMP_CHART_JS_LICENSE copyright PATHS /usr/share/doc/libjs-chart.js NO_DEFAULT_PATH REQUIRED)

# Declares the target `name` for pkg-config modules. Loading gRPC, Protocol Buffers and Abseil as
# fifty shared libraries would be most of the client's start-up, so their archives are linked in.
# OpenSSL, zlib and c-ares stay shared, and get the system's security updates.
function(gpucmp_dependency name)
  cmake_parse_arguments(ARG "" "" "MODULES;LIBRARIES" ${ARGN})
  pkg_check_modules(${name} REQUIRED ${ARG_MODULES})
  if(GPUCMP_STATIC_GRPC)
    set(libraries ${ARG_LIBRARIES} ${${name}_STATIC_LIBRARIES})
    list(TRANSFORM libraries REPLACE "^((absl_|grpc|gpr|upb|address_sorting|protobuf|re2).*)" "-l:lib\\1.a")
  else()
    set(libraries ${ARG_LIBRARIES} ${${name}_LIBRARIES})
  endif()
  list(REMOVE_DUPLICATES libraries)
  list(TRANSFORM libraries PREPEND "-l" REGEX "^[^-]")
  list(JOIN libraries " " line)
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE ${${name}_INCLUDE_DIRS})
  target_link_directories(${name} INTERFACE ${${name}_LIBRARY_DIRS})
  target_link_libraries(${name} INTERFACE "-Wl,--start-group ${line} -Wl,--end-group")
endfunction()

gpucmp_dependency(dep_absl
  MODULES absl_statusor absl_strings absl_str_format absl_time absl_synchronization absl_cleanup)
gpucmp_dependency(dep_protobuf MODULES protobuf)
gpucmp_dependency(dep_re2 MODULES re2)
gpucmp_dependency(dep_grpc MODULES grpc++ protobuf LIBRARIES grpc++_reflection)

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
