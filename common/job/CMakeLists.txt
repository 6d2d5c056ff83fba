gpucmp_library(gpucmp_job
  SOURCES expression.cc job_file.cc number.cc scope.cc table_reader.cc type.cc
  PUBLIC gpucmp_common
  PRIVATE PkgConfig::muparser PkgConfig::toml)
