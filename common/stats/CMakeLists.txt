gpucmp_library(gpucmp_stats
  SOURCES disturbance.cc estimate.cc stopping.cc summary.cc timer.cc verdict.cc
  PUBLIC gpucmp_common
  PRIVATE Boost::headers)
