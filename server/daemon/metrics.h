#pragma once

#include <memory>

#include "common/socket.h"
#include "server/daemon/node.h"

namespace gpucmp {

// Serves /metrics to Prometheus. Labels come from fixed lists, the host's devices and the built-in
// jobs, never from a user. Thread-safe.
class Metrics {
 public:
  // `node` must outlive it.
  static absl::StatusOr<std::unique_ptr<Metrics>> Serve(const Address& address, const Node& node);
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;
  ~Metrics();

  void Observe(const v1::BenchmarkRequest& request, const v1::BenchmarkResponse& event);
  // A request ended before it reached any device.
  void ObserveRefusal();

 private:
  struct State;
  explicit Metrics(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace gpucmp
