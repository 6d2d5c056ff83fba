gpucmp_library(gpucmp_commands
  SOURCES certs.cc commands.cc devices.cc doctor.cc drain.cc job_bounds.cc list.cc requests.cc run.cc
    status.cc stop.cc
  PUBLIC gpucmp_farm gpucmp_report
  PRIVATE gpucmp_certs gpucmp_job)
