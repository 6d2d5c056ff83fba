gpucmp_library(gpucmp_stats
  SOURCES disturbance.cc estimate.cc rates.cc starts.cc stopping.cc summary.cc sweep.cc timer.cc
    verdict.cc
  PUBLIC gpucmp_common
  PRIVATE Boost::headers)
