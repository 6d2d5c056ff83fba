gpucmp_library(gpucmp_planner
  SOURCES data.cc fit.cc launch.cc planner.cc program.cc
  PUBLIC gpucmp_job
  PRIVATE Boost::headers dep_re2)
