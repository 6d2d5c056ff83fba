gpucmp_library(gpucmp_farm
  SOURCES daemon.cc groups.cc in_parallel.cc interrupt.cc kubernetes.cc private_daemon.cc relay.cc
    slurm.cc slurm_nodes.cc targets.cc tls.cc tool.cc
  PUBLIC gpucmp_common
  PRIVATE dep_re2 gpucmp_job gpucmp_rpc gpucmp_tls OpenSSL::SSL PkgConfig::toml)
