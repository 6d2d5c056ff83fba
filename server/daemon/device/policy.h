#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>

namespace gpucmp {

// How a daemon shares its host's devices.
struct Policy {
  enum class Role {
    kService,    // Started by hand or by the system. Private daemons honour its drain.
    kPrivate,    // Started by a client.
    kAllocated,  // The same inside a Slurm job, which is whom a drain gives the GPUs to.
  };
  Role role = Role::kService;
  bool shared = false;  // Others than its owner are meant to connect.
  bool allow_mps = false;
  bool allow_display = false;
  std::string no_sandbox;  // Why workers are not confined; empty if they are.
  std::filesystem::path cache_folder;

  double release_after_s = 300;
  double job_time_s = std::numeric_limits<double>::infinity();
  // Of a device's memory, a job gets the lesser of the two.
  double job_memory_share = 1;
  uint64_t job_memory_bytes = UINT64_MAX;
  uint64_t worker_memory_bytes = uint64_t{8} << 30;
  uint64_t data_bytes = UINT64_MAX;  // On disk: one user's data files, and one job's outputs.
  int queue_length = 512;            // Of each device; one user may fill a quarter.
};

}  // namespace gpucmp
