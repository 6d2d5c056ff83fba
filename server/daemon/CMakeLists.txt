add_subdirectory(access)
add_subdirectory(device)
add_subdirectory(planner)

gpucmp_library(gpucmp_daemon
  SOURCES audit.cc configuration.cc data_store.cc health.cc
    node.cc request_check.cc survey.cc unknown_fields.cc
  PUBLIC gpucmp_access gpucmp_device gpucmp_planner
  PRIVATE gpucmp_sandbox gpucmp_tls)

# The few files that include gRPC belong to the program, so the rest builds and is tested without it.
gpucmp_program(gpucmpd bin gpucmp_daemon gpucmp_rpc CLI11::CLI11 PkgConfig::prometheus
  PkgConfig::toml)
target_sources(gpucmpd PRIVATE config_file.cc metrics.cc server.cc service.cc)
if(NOT GPUCMP_TSAN)
  add_dependencies(gpucmpd gpucmp-worker)
endif()
