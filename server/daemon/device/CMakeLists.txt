gpucmp_library(gpucmp_device
  SOURCES cargo.cc device_lock.cc device_queue.cc device_runner.cc fresh_starts.cc supervision.cc
    vetting.cc worker_folder.cc worker_pool.cc worker_process.cc
  PUBLIC gpucmp_common gpucmp_explain gpucmp_job gpucmp_stats)
