gpucmp_library(gpucmp_init
  SOURCES draft.cc guess.cc job_text.cc listing.cc pairing.cc source_text.cc
  PUBLIC gpucmp_job
  PRIVATE dep_re2 PkgConfig::toml)
