gpucmp_library(gpucmp_job
  SOURCES data_table.cc expression.cc headers.cc job_file.cc number.cc options.cc scope.cc
    sweep_points.cc table_reader.cc type.cc
  PUBLIC gpucmp_common
  PRIVATE Boost::headers dep_re2 PkgConfig::muparser PkgConfig::toml)
