gpucmp_library(gpucmp_farm
  SOURCES daemon.cc interrupt.cc private_daemon.cc tls.cc
  PUBLIC gpucmp_common
  PRIVATE gpucmp_rpc gpucmp_tls OpenSSL::SSL)
