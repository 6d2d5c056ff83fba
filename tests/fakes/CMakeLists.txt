# Stand-ins for NVIDIA's libraries, for modes that no test may set on a real GPU.
function(gpucmp_fake name)
  add_library(${name} SHARED ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(${name} PROPERTIES SUFFIX .so.1)
endfunction()

gpucmp_fake(nvidia-ml nvml.cc)
if(GPUCMP_HAS_CUDA)
  gpucmp_fake(cuda cuda.cc cuda_rest.cc)
  target_include_directories(cuda SYSTEM PRIVATE ${GPUCMP_CUDA_INCLUDE})
endif()

add_executable(fake_hosts hosts.cc)
target_link_libraries(fake_hosts PRIVATE gpucmp_rpc gpucmp_store CLI11::CLI11)
target_precompile_headers(fake_hosts REUSE_FROM gpucmp_precompiled)
