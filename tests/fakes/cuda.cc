// A CUDA driver under MIG: a process sees one instance, the first unless CUDA_VISIBLE_DEVICES
// names another. It runs nothing, and says which instance was asked to.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>

namespace {

const char* Instance() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible == nullptr ? "MIG-1" : visible;
}

template <typename Value>
CUresult Give(Value* to, Value value) {
  *to = value;
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): those are NVIDIA's.
CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return Give(version, CUDA_VERSION); }
CUresult cuDeviceGetCount(int* count) { return Give(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return Give(device, ordinal); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) {
  return Give(bytes, size_t{1} << 30);
}
CUresult cuGetErrorString(CUresult /*error*/, const char** text) { return Give(text, Instance()); }
extern "C" CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice /*device*/) { return Give(uuid, {}); }

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::snprintf(name, size, "Fake %s", Instance());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute /*which*/, CUdevice /*device*/) {
  return Give(value, 1024);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
