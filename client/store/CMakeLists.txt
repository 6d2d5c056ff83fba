gpucmp_library(gpucmp_store
  SOURCES json_run.cc run_encoder.cc run_log.cc saved_run.cc
  PUBLIC gpucmp_common
  PRIVATE dep_re2)
