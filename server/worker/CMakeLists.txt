gpucmp_library(gpucmp_worker
  SOURCES agreement.cc arguments.cc buffer.cc build.cc check.cc costs.cc difference.cc discovery.cc
    disk_cache.cc evidence.cc fresh_start.cc header_tree.cc host_data.cc listing.cc measurement.cc
    probes.cc program_cache.cc reference.cc runtime.cc sampler.cc shares.cc
    variant.cc warm_device.cc
  PUBLIC gpucmp_backend gpucmp_job gpucmp_stats
  PRIVATE gpucmp_cuda gpucmp_opencl)
gpucmp_embed(gpucmp_worker WorkerFiles ${CMAKE_CURRENT_SOURCE_DIR}
  ${CMAKE_CURRENT_SOURCE_DIR}/support.cl)

gpucmp_program(gpucmp-worker libexec gpucmp_worker gpucmp_sandbox)
