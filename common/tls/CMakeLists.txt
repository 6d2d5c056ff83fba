gpucmp_library(gpucmp_tls
  SOURCES credentials.cc x509.cc
  PUBLIC gpucmp_common OpenSSL::Crypto)
