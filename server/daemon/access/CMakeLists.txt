gpucmp_library(gpucmp_access
  SOURCES connections.cc identity.cc listener.cc
  PUBLIC gpucmp_common
  PRIVATE gpucmp_tls)
