gpucmp_library(gpucmp_job
  SOURCES builtins.cc data_table.cc expression.cc headers.cc job_file.cc number.cc options.cc
    scope.cc suite.cc sweep_points.cc table_reader.cc type.cc
  PUBLIC gpucmp_common
  PRIVATE Boost::headers dep_re2 PkgConfig::muparser PkgConfig::toml)
file(GLOB_RECURSE builtin_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*)
gpucmp_embed(gpucmp_job BuiltinFiles ${PROJECT_SOURCE_DIR}/kernels ${builtin_files})
