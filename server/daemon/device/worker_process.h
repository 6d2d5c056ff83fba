#pragma once

#include <sys/types.h>

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/descriptor.h"
#include "common/environment.h"
#include "common/message_stream.h"
#include "common/stopwatch.h"
#include "gpucmp/v1/worker.pb.h"
#include "server/daemon/device/worker_folder.h"

namespace gpucmp {

// How long a driver may take to start, and the worker for a step that runs nothing of the job's.
inline constexpr double kWorkerPatienceS = 120;

// The tenant of the workers that run built-in jobs only, for anybody.
inline constexpr const char* kBuiltinTenant = "builtin";

struct WorkerSpec {
  std::string tenant;     // Whose source it may run: a user's key, or kBuiltinTenant.
  std::string partition;  // The UUID of the only NVIDIA device that it is shown, if any.
  bool confined = true;
  // For one that only times a start: whether the drivers may use their disk caches.
  std::optional<bool> cached_start = std::nullopt;
  bool profiling = false;   // It never times anything, so CUPTI may live in it.
  bool privileged = false;  // It keeps the daemon's right to read counters.

  bool operator==(const WorkerSpec&) const = default;
};

// A running gpucmp-worker and all that it has started. They are killed when this is destroyed, or
// when the daemon dies. For one thread at a time.
class WorkerProcess {
 public:
  static absl::StatusOr<std::unique_ptr<WorkerProcess>> Start(
      const WorkerSpec& spec, const std::filesystem::path& cache_folder);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { End(); }

  // All three fail with the error of `keep_waiting`, with DataLoss, or with Unavailable and how the
  // worker ended, such as "was killed by SIGSEGV". It is of no use after a failure.
  absl::Status Send(const v1::WorkerRequest& request, const KeepWaiting& keep_waiting);
  absl::Status Attach(const std::string& hash, const Descriptor& file,
                      const KeepWaiting& keep_waiting);
  absl::StatusOr<v1::WorkerResponse> Receive(const KeepWaiting& keep_waiting);

  // Stops it until the next Send(). On a CPU device a kernel can leave threads running.
  void Suspend() const;

  // Kills it, and returns whether it is gone. It waits for that until five seconds after the
  // first call.
  bool End();

  // What it and its children hold of the host's memory, apart from mapped files.
  uint64_t MemoryBytes() const;

  pid_t pid() const { return pid_; }
  const WorkerSpec& spec() const { return spec_; }
  const Environment& environment() const { return environment_; }
  WorkerFolder& folder() { return *folder_; }
  int plans() const { return plans_; }
  bool has_answered() const { return has_answered_; }
  double IdleSeconds() const { return since_used_.Seconds(); }

 private:
  WorkerProcess() = default;

  WorkerSpec spec_;
  Environment environment_;
  std::unique_ptr<WorkerFolder> folder_;
  pid_t pid_ = 0;  // 0 once reaped.
  Descriptor channel_;
  std::array<Descriptor, 2> lifeline_;
  bool has_answered_ = false;
  int plans_ = 0;
  Stopwatch since_used_;
  std::optional<Stopwatch> since_killed_;
  int wait_status_ = 0;
};

}  // namespace gpucmp
