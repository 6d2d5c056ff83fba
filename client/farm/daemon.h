#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/farm/targets.h"
#include "gpucmp/v1/service.pb.h"

namespace gpucmp {

// Whether a call failed for the way to the daemon, so that another try could succeed.
inline bool IsTransportFailure(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsAborted(status);
}

// The calls of one gpucmpd. They share a connection, which is made anew after it has broken, and an
// interrupt cancels them. Thread-safe. The first starts gRPC's threads.
class Daemon {
 public:
  struct Connection;

  explicit Daemon(Route route);

  // Returns once the daemon at `socket_path` and its workers are gone. Unavailable if it was not
  // running.
  static absl::Status StopPrivate(const std::string& socket_path);

  const Route& route() const { return route_; }
  // Whether it is the user's own, here or, once a call has been made, at the far end of a command.
  bool is_private() const;

  // The call is cancelled when `on_event` returns false.
  absl::Status Benchmark(const v1::BenchmarkRequest& request,
                         const std::function<bool(v1::BenchmarkResponse&)>& on_event) const;
  absl::Status Upload(const std::string& hash, absl::string_view values) const;
  absl::StatusOr<v1::ListJobsResponse> ListJobs() const;
  absl::StatusOr<v1::ListDevicesResponse> ListDevices() const;
  absl::StatusOr<v1::GetStatusResponse> GetStatus() const;
  absl::Status Drain(const std::string& device, const std::string& reason) const;
  absl::StatusOr<v1::ResumeResponse> Resume(const std::string& device,
                                            const std::string& reason) const;

 private:
  struct Call;

  absl::StatusOr<std::shared_ptr<Connection>> Connect() const;
  absl::Status InvokeOnce(const Call& call) const;
  absl::Status Invoke(const Call& call) const;
  template <typename Response, typename Method, typename Request>
  absl::StatusOr<Response> Ask(Method method, const Request& request, bool bounded = true) const;

  const Route route_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<Connection> connection_;
  mutable bool has_connected_ = false;
};

}  // namespace gpucmp
