#include "server/backend/nvml.h"

#include <array>
#include <cstdint>
#include <filesystem>

#include "common/environment.h"
#include "common/text.h"
#include "server/backend/shared_library.h"

namespace gpucmp {
namespace {

// Not every toolkit ships nvml.h, so the little that is needed of its ABI is declared here.
using Handle = struct NvmlDevice*;
constexpr int kSuccess = 0;
constexpr int kInsufficientSize = 7;
constexpr int kFunctionNotFound = 13;
constexpr int kDieSensor = 0;
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
constexpr int kExclusiveProcess = 3;
constexpr uint64_t kPowerCap = 0x4;
// Hardware slowdown, software and hardware thermal slowdown, and the power brake.
constexpr uint64_t kSlowdowns = 0x8 | 0x20 | 0x40 | 0x80;

const std::optional<SharedLibrary>& Library() {
  static const std::optional<SharedLibrary> started = []() -> std::optional<SharedLibrary> {
    const absl::StatusOr<SharedLibrary> library = SharedLibrary::Open("libnvidia-ml.so.1");
    int (*init)() = nullptr;
    if (!library.ok() || !library->Bind("nvmlInit_v2", init).ok() || init() != kSuccess)
      return std::nullopt;
    return *library;
  }();
  return started;
}

// Calls the function whose parameters have exactly the types of `args`.
template <typename... Args>
int Call(const char* name, Args... args) {
  int (*function)(Args...) = nullptr;
  const std::optional<SharedLibrary>& library = Library();
  return library && library->Bind(name, function).ok() ? function(args...) : kFunctionNotFound;
}

// The value that the function stores through its last parameter.
template <typename Value, typename... Args>
std::optional<Value> Get(const char* name, Args... args) {
  Value value{};
  return Call(name, args..., &value) == kSuccess ? std::optional(value) : std::nullopt;
}

std::optional<Handle> Find(const std::string& uuid) {
  return Get<Handle>("nvmlDeviceGetHandleByUUID", uuid.c_str());
}

// Clocks and modes belong to the GPU that a MIG instance is part of.
Handle Whole(Handle device) {
  return Get<Handle>("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", device).value_or(device);
}

// Only the number counts: process ids mean nothing across containers.
bool HasProcesses(const char* name, Handle device) {
  unsigned count = 0;
  return Call(name, device, &count, static_cast<void*>(nullptr)) == kInsufficientSize;
}

// The server starts with its first client, but the control daemon's pipe is there before.
bool MpsIsSetUp() {
  const std::string folder = Getenv("CUDA_MPS_PIPE_DIRECTORY");
  std::error_code ignored;
  return std::filesystem::exists((folder.empty() ? "/tmp/nvidia-mps" : folder) + "/control",
                                 ignored);
}

void AddUuid(Handle device, std::vector<std::string>& uuids) {
  std::array<char, 96> uuid{};
  if (Call("nvmlDeviceGetUUID", device, uuid.data(), unsigned{uuid.size() - 1}) == kSuccess)
    uuids.push_back(ValidUtf8(uuid.data()));
}

std::optional<v1::Telemetry> ReadTelemetry(Handle gpu) {
  const auto sm = Get<unsigned>("nvmlDeviceGetClockInfo", gpu, kSmClock);
  const auto memory = Get<unsigned>("nvmlDeviceGetClockInfo", gpu, kMemoryClock);
  auto reasons = Get<uint64_t>("nvmlDeviceGetCurrentClocksEventReasons", gpu);
  // Older drivers have only the old name, which CUDA 13 deprecates.
  if (!reasons) reasons = Get<uint64_t>("nvmlDeviceGetCurrentClocksThrottleReasons", gpu);
  if (!sm || !memory || !reasons) return std::nullopt;
  v1::Telemetry telemetry;
  telemetry.set_sm_clock_mhz(*sm);
  telemetry.set_memory_clock_mhz(*memory);
  telemetry.set_power_capped((*reasons & kPowerCap) != 0);
  telemetry.set_throttled((*reasons & kSlowdowns) != 0);
  return telemetry;
}

}  // namespace

void StartNvml() { Library(); }

TelemetryReader OpenTelemetry(const std::string& uuid) {
  const std::optional<Handle> device = Find(uuid);
  if (!device) return [] { return std::nullopt; };
  return [gpu = Whole(*device)] { return ReadTelemetry(gpu); };
}

v1::DeviceState ReadState(const std::string& uuid) {
  v1::DeviceState state;
  const std::optional<Handle> device = Find(uuid);
  if (!device) return state;
  const auto get = [gpu = Whole(*device)](const char* name, auto... args) {
    return Get<unsigned>(name, gpu, args...).value_or(0);
  };
  state.set_temperature_c(get("nvmlDeviceGetTemperature", kDieSensor));
  state.set_power_limit_w(get("nvmlDeviceGetEnforcedPowerLimit") / 1000);
  state.set_link_width(get("nvmlDeviceGetCurrPcieLinkWidth"));
  state.set_max_link_width(get("nvmlDeviceGetMaxPcieLinkWidth"));
  state.set_link_generation(get("nvmlDeviceGetCurrPcieLinkGeneration"));
  state.set_max_link_generation(get("nvmlDeviceGetMaxPcieLinkGeneration"));
  return state;
}

v1::Surroundings ReadSurroundings(const std::string& uuid) {
  v1::Surroundings surroundings;
  const std::optional<Handle> device = Find(uuid);
  if (!device) return surroundings;
  // The shares of kernels and of memory. NVML has neither for a MIG instance.
  if (const auto rates = Get<std::array<unsigned, 2>>("nvmlDeviceGetUtilizationRates", *device))
    surroundings.set_utilization_percent(rates->front());
  surroundings.set_exclusive(Get<int>("nvmlDeviceGetComputeMode", Whole(*device)) ==
                             kExclusiveProcess);
  surroundings.set_occupied(surroundings.exclusive() &&
                            HasProcesses("nvmlDeviceGetComputeRunningProcesses_v3", *device));
  surroundings.set_display(Get<int>("nvmlDeviceGetDisplayActive", Whole(*device)) == 1);
  surroundings.set_mps(MpsIsSetUp() ||
                       HasProcesses("nvmlDeviceGetMPSComputeRunningProcesses_v3", *device));
  return surroundings;
}

std::vector<std::string> ListPartitions() {
  std::vector<std::string> uuids;
  bool any_mig = false;
  for (unsigned index = 0; index < Get<unsigned>("nvmlDeviceGetCount_v2"); ++index) {
    const std::optional<Handle> gpu = Get<Handle>("nvmlDeviceGetHandleByIndex_v2", index);
    if (!gpu) continue;
    unsigned current = 0;
    if (!Get<unsigned>("nvmlDeviceGetMigMode", *gpu, &current) || current == 0) {
      AddUuid(*gpu, uuids);
      continue;
    }
    any_mig = true;
    // Some of the slots may be empty.
    for (unsigned slot = 0; slot < Get<unsigned>("nvmlDeviceGetMaxMigDeviceCount", *gpu); ++slot) {
      if (const auto instance = Get<Handle>("nvmlDeviceGetMigDeviceHandleByIndex", *gpu, slot))
        AddUuid(*instance, uuids);
    }
  }
  return any_mig ? uuids : std::vector<std::string>();
}

}  // namespace gpucmp
