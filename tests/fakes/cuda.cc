// A CUDA driver under MIG: a process sees one instance, the first unless CUDA_VISIBLE_DEVICES
// names another. It runs nothing. It refuses to load a job's kernel "k", once the real NVRTC has
// compiled that, and names its instance in the error.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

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
CUresult cuDriverGetVersion(int* version) { return Give(version, CUDA_VERSION); }
CUresult cuDeviceGetCount(int* count) { return Give(count, 1); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) {
  return Give(bytes, size_t{1} << 30);
}
CUresult cuGetErrorString(CUresult /*error*/, const char** text) { return Give(text, Instance()); }

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::snprintf(name, size, "Fake %s", Instance());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return Give(value, 9);
  return Give(value, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : 1024);
}

CUresult cuModuleGetFunction(CUfunction* /*function*/, CUmodule /*module*/, const char* name) {
  return std::string_view(name).starts_with("_Z1kP") ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
