gpucmp_library(gpucmp_report
  SOURCES answer.cc causes.cc console.cc evidence.cc exit_status.cc folded_notes.cc hint.cc
    inventory.cc queue.cc run_file.cc start_summary.cc suite_summary.cc summary.cc
    sweep_summary.cc table.cc
  PUBLIC gpucmp_stats)
