gpucmp_library(gpucmp_sandbox
  SOURCES calls.cc files.cc readable.cc sandbox.cc
  PUBLIC gpucmp_common
  PRIVATE PkgConfig::seccomp)
