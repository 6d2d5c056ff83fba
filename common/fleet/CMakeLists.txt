gpucmp_library(gpucmp_fleet
  SOURCES aggregate.cc changes.cc counterparts.cc diff.cc noise.cc outliers.cc pairing.cc remarks.cc table.cc
  PUBLIC gpucmp_stats
  PRIVATE Boost::headers)
