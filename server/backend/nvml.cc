#include "server/backend/nvml.h"

#include <cstdint>

#include "common/status_macros.h"
#include "server/backend/shared_library.h"

namespace gpucmp {
namespace {

// Not every toolkit ships nvml.h, so the little that is needed of its ABI is declared here.
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
constexpr uint64_t kPowerCap = 0x4;
// Hardware slowdown, software and hardware thermal slowdown, and the power brake.
constexpr uint64_t kSlowdowns = 0x8 | 0x20 | 0x40 | 0x80;

struct Nvml {
  void* device = nullptr;
  int (*clock)(void* device, int type, unsigned* mhz) = nullptr;
  int (*reasons)(void* device, uint64_t* reasons) = nullptr;
};

absl::StatusOr<Nvml> Open(const std::string& uuid) {
  ASSIGN_OR_RETURN(const SharedLibrary library, SharedLibrary::Open("libnvidia-ml.so.1"));
  Nvml nvml;
  int (*init)() = nullptr;
  int (*find)(const char* uuid, void** device) = nullptr;
  RETURN_IF_ERROR(library.Bind("nvmlInit_v2", init));
  RETURN_IF_ERROR(library.Bind("nvmlDeviceGetHandleByUUID", find));
  RETURN_IF_ERROR(library.Bind("nvmlDeviceGetClockInfo", nvml.clock));
  // Older drivers have only the old name, which CUDA 13 deprecates.
  if (!library.Bind("nvmlDeviceGetCurrentClocksEventReasons", nvml.reasons).ok()) {
    RETURN_IF_ERROR(library.Bind("nvmlDeviceGetCurrentClocksThrottleReasons", nvml.reasons));
  }
  if (init() != 0 || find(uuid.c_str(), &nvml.device) != 0) {
    return absl::NotFoundError("NVML does not know the device");
  }
  return nvml;
}

}  // namespace

TelemetryReader OpenTelemetry(const std::string& uuid) {
  return [nvml = Open(uuid)]() -> std::optional<v1::Telemetry> {
    unsigned sm = 0;
    unsigned memory = 0;
    uint64_t reasons = 0;
    if (!nvml.ok() || nvml->clock(nvml->device, kSmClock, &sm) != 0 ||
        nvml->clock(nvml->device, kMemoryClock, &memory) != 0 ||
        nvml->reasons(nvml->device, &reasons) != 0) {
      return std::nullopt;
    }
    v1::Telemetry telemetry;
    telemetry.set_sm_clock_mhz(sm);
    telemetry.set_memory_clock_mhz(memory);
    telemetry.set_power_capped((reasons & kPowerCap) != 0);
    telemetry.set_throttled((reasons & kSlowdowns) != 0);
    return telemetry;
  };
}

}  // namespace gpucmp
