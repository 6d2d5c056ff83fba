#include "server/backend/opencl/devices.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/hash.h"
#include "common/text.h"
#include "server/backend/host.h"
#include "server/backend/opencl/opencl_backend.h"
#include "server/backend/shared_library.h"

namespace gpucmp {
namespace {

// Containers often have NVIDIA's driver without the vendor file that tells the loader of it. So
// the driver is asked as the loader would ask it. Calls on its objects then go through their own
// dispatch table, which works with every loader.
cl_platform_id NvidiaPlatform() {
  const absl::StatusOr<SharedLibrary> library = SharedLibrary::Open("libnvidia-opencl.so.1");
  void* (*lookup)(const char*) = nullptr;
  if (!library.ok() || !library->Bind("clGetExtensionFunctionAddress", lookup).ok()) return nullptr;
  const auto list = reinterpret_cast<decltype(&clGetPlatformIDs)>(lookup("clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  return list != nullptr && list(1, &platform, nullptr) == CL_SUCCESS ? platform : nullptr;
}

std::vector<cl::Platform> Platforms() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  cl_platform_id nvidia = NvidiaPlatform();
  if (nvidia != nullptr && std::ranges::none_of(platforms, [&](const cl::Platform& known) {
        return known() == nvidia;
      })) {
    platforms.emplace(platforms.begin(), nvidia);
  }
  return platforms;
}

std::string Tidy(const std::string& text) { return Printable(absl::StripAsciiWhitespace(text)); }

// `description` tells the device from all others where its driver has no UUID.
std::string Uuid(const cl::Device& device, bool gpu, const std::string& description) {
  std::string bytes = absl::HexStringToBytes(HashName(description));
  if (gpu && HasExtension(device, "cl_khr_device_uuid")) {
    clGetDeviceInfo(device(), CL_DEVICE_UUID_KHR, bytes.size(), bytes.data(), nullptr);
  }
  return FormatUuid(gpu ? "GPU" : "CPU", bytes);
}

v1::Device Describe(const cl::Platform& platform, const cl::Device& handle, bool gpu, int ordinal) {
  const std::string platform_name = Tidy(platform.getInfo<CL_PLATFORM_NAME>());
  v1::Device device;
  device.set_kind(gpu ? v1::Device::GPU : v1::Device::CPU);
  device.set_name(Tidy(handle.getInfo<CL_DEVICE_NAME>()));
  device.set_uuid(Uuid(handle, gpu, absl::StrCat(platform_name, device.name(), ordinal)));
  device.set_driver(Tidy(handle.getInfo<CL_DRIVER_VERSION>()));
  device.set_compute_units(handle.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
  device.set_memory_bytes(handle.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  device.set_l2_bytes(handle.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>());
  v1::ApiSupport& support = *device.add_apis();
  support.set_api(v1::OPENCL);
  support.set_state(v1::ApiSupport::READY);
  support.set_version(Tidy(handle.getInfo<CL_DEVICE_VERSION>()));
  support.set_compiler(absl::StrCat(platform_name, " OpenCL ", device.driver()));
  support.set_max_group_threads(handle.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
  for (const size_t size : handle.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>())
    support.add_max_group(size);
  // OpenCL states no limit, but drivers count groups in 32 bits.
  support.mutable_max_grid()->Resize(3, INT32_MAX);
  support.set_max_buffer_bytes(handle.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
  support.set_max_local_bytes(handle.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
  return device;
}

}  // namespace

std::vector<FoundDevice> FindOpenClDevices() {
  std::vector<FoundDevice> found;
  for (const cl::Platform& platform : Platforms()) {
    const std::string vendor = platform.getInfo<CL_PLATFORM_VENDOR>();
    std::vector<cl::Device> devices;
    // PoCL can drive a GPU too, under that GPU's name, but its times are not the GPU driver's.
    const bool pocl = absl::StrContains(absl::AsciiStrToLower(vendor), "pocl");
    platform.getDevices(pocl ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU,
                        &devices);
    int ordinal = 0;
    for (const cl::Device& device : devices) {
      const bool gpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0;
      found.push_back({.device = Describe(platform, device, gpu, ordinal++),
                       .open = [device] { return OpenOpenCl(device); },
                       .nvidia = absl::StrContains(vendor, "NVIDIA")});
    }
  }
  return found;
}

}  // namespace gpucmp
