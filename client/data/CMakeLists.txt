gpucmp_library(gpucmp_data
  SOURCES input_files.cc npy.cc output_files.cc
  PUBLIC gpucmp_job
  PRIVATE dep_re2)
