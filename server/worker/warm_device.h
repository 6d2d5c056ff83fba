#pragma once

#include <map>
#include <memory>

#include "server/backend/host.h"
#include "server/backend/nvml.h"
#include "server/worker/runtime.h"

namespace gpucmp {

// All that a worker keeps between jobs for its one device. `host` must outlive it.
class WarmDevice {
 public:
  WarmDevice(const Host& host, v1::Device device, DiskCache disk);

  // Opens the API at first use.
  absl::StatusOr<Runtime*> Get(v1::Api api);
  // Destroys the contexts. Nothing that was made in them may be left.
  void Close() { runtimes_.clear(); }
  const TelemetryReader& telemetry() const { return telemetry_; }

 private:
  const Host& host_;
  v1::Device device_;
  DiskCache disk_;
  TelemetryReader telemetry_;
  std::map<v1::Api, std::unique_ptr<Runtime>> runtimes_;
};

}  // namespace gpucmp
