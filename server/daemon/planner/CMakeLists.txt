gpucmp_library(gpucmp_planner
  SOURCES data.cc fit.cc flags.cc launch.cc planner.cc program.cc size.cc
  PUBLIC gpucmp_job
  PRIVATE dep_re2)
