gpucmp_library(gpucmp_explain
  SOURCES blind_factors.cc bound.cc cache_factors.cc code_factors.cc crossing.cc device_code.cc
    examination.cc explain.cc figures.cc flag_changes.cc flag_factors.cc investigation.cc lab.cc
    launch_factors.cc loop_factors.cc subject.cc suspects.cc trial.cc
  PUBLIC gpucmp_common gpucmp_stats
  PRIVATE dep_re2)
