// An NVML that knows every UUID, a CPU's too, and one GPU with "instances" MIG instances.
#include <array>
#include <cstdint>
#include <cstdio>

#include "tests/fakes/state.h"

namespace {

using gpucmp::FakeState;

// A handle is a pointer in NVML, and here an instance's number.
using Handle = uintptr_t;
constexpr int kNotFound = 6;
constexpr int kInsufficientSize = 7;

template <typename Value>
int Give(Value* to, uint64_t value) {
  *to = static_cast<Value>(value);
  return 0;
}

int Processes(unsigned* count, const char* name) {
  *count = FakeState(name);
  return *count > 0 ? kInsufficientSize : 0;
}

}  // namespace

extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return Give(count, 1); }
int nvmlDeviceGetHandleByIndex_v2(unsigned /*index*/, Handle* gpu) { return Give(gpu, 0); }
int nvmlDeviceGetHandleByUUID(const char* /*uuid*/, Handle* device) { return Give(device, 0); }

int nvmlDeviceGetUUID(Handle device, char* uuid, unsigned size) {
  std::snprintf(uuid, size, "MIG-%u", static_cast<unsigned>(device));
  return 0;
}

int nvmlDeviceGetMigMode(Handle /*gpu*/, unsigned* current, unsigned* pending) {
  *current = *pending = FakeState("instances") > 0 ? 1 : 0;
  return 0;
}

int nvmlDeviceGetMaxMigDeviceCount(Handle /*gpu*/, unsigned* count) { return Give(count, 7); }

int nvmlDeviceGetMigDeviceHandleByIndex(Handle /*gpu*/, unsigned slot, Handle* instance) {
  return slot < FakeState("instances") ? Give(instance, slot + 1) : kNotFound;
}

int nvmlDeviceGetClockInfo(Handle /*gpu*/, int /*clock*/, unsigned* mhz) { return Give(mhz, 1000); }

int nvmlDeviceGetCurrentClocksEventReasons(Handle /*gpu*/, uint64_t* reasons) {
  return Give(reasons, FakeState("reasons"));
}

int nvmlDeviceGetUtilizationRates(Handle /*device*/, std::array<unsigned, 2>* rates) {
  *rates = {FakeState("load"), 0};
  return 0;
}

int nvmlDeviceGetComputeMode(Handle /*gpu*/, int* mode) { return Give(mode, FakeState("mode")); }
int nvmlDeviceGetDisplayActive(Handle /*gpu*/, int* on) { return Give(on, FakeState("display")); }

int nvmlDeviceGetComputeRunningProcesses_v3(Handle /*device*/, unsigned* count, void* /*list*/) {
  return Processes(count, "processes");
}

int nvmlDeviceGetMPSComputeRunningProcesses_v3(Handle /*device*/, unsigned* count, void* /*list*/) {
  return Processes(count, "mps");
}

}  // extern "C"
