gpucmp_library(gpucmp_planner
  SOURCES architecture.cc arguments.cc buffer.cc fit.cc flags.cc geometry.cc layout.cc pipeline.cc
    planner.cc probe.cc program.cc size.cc toolkits.cc value.cc
  PUBLIC gpucmp_job
  PRIVATE dep_re2)
