gpucmp_library(gpucmp_commands
  SOURCES devices.cc doctor.cc list.cc requests.cc run.cc stop.cc
  PUBLIC gpucmp_report
  PRIVATE gpucmp_farm gpucmp_job)
