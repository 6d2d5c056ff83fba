gpucmp_library(gpucmp_commands
  SOURCES certs.cc check.cc collector.cc commands.cc devices.cc diff.cc doctor.cc drain.cc init.cc
    job_bounds.cc list.cc report.cc requests.cc run.cc status.cc stop.cc
  PUBLIC gpucmp_data gpucmp_farm gpucmp_report gpucmp_schedule
  PRIVATE gpucmp_certs gpucmp_init)
