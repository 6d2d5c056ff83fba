gpucmp_library(gpucmp_common
  SOURCES device_selection.cc environment.cc files.cc flag_kinds.cc hash.cc host_list.cc
    launch_text.cc list_file.cc message_stream.cc process.cc socket.cc spelling.cc text.cc units.cc
    version.cc
  PUBLIC gpucmp_proto dep_absl Threads::Threads
  PRIVATE Boost::headers dep_re2 PkgConfig::xxhash)
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS GPUCMP_VERSION="${PROJECT_VERSION}")

add_subdirectory(fleet)
add_subdirectory(job)
add_subdirectory(stats)
add_subdirectory(tls)
