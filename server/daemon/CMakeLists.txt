add_subdirectory(planner)

gpucmp_library(gpucmp_daemon
  SOURCES builtins.cc device_queue.cc device_runner.cc device_selection.cc listener.cc node.cc
    unknown_fields.cc worker_process.cc
  PUBLIC gpucmp_planner gpucmp_stats)
file(GLOB_RECURSE builtin_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*)
gpucmp_embed(gpucmp_daemon BuiltinFiles ${PROJECT_SOURCE_DIR}/kernels ${builtin_files})

# The few files that include gRPC belong to the program, so the rest builds and is tested without it.
gpucmp_program(gpucmpd bin gpucmp_daemon gpucmp_rpc CLI11::CLI11)
target_sources(gpucmpd PRIVATE server.cc)
add_dependencies(gpucmpd gpucmp-worker)
