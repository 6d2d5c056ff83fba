gpucmp_library(gpucmp_opencl
  SOURCES cl.cc compiler.cc devices.cc opencl_backend.cc signature.cc
  PUBLIC gpucmp_backend
  PRIVATE gpucmp_job OpenCL::OpenCL)
