gpucmp_library(gpucmp_report
  SOURCES answer.cc console.cc exit_status.cc inventory.cc queue.cc run_file.cc summary.cc table.cc
  PUBLIC gpucmp_stats)
