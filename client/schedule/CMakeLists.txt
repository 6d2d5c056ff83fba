gpucmp_library(gpucmp_schedule
  SOURCES everywhere.cc host.cc ledger.cc spread.cc
  PUBLIC gpucmp_data gpucmp_farm gpucmp_job)
