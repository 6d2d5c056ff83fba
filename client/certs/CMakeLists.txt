gpucmp_library(gpucmp_certs SOURCES authority.cc PUBLIC gpucmp_tls)
