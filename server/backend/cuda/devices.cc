#include "server/backend/cuda/devices.h"

#include <algorithm>
#include <array>
#include <climits>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "server/backend/cuda/compiler.h"
#include "server/backend/cuda/cuda_backend.h"
#include "server/backend/cuda/toolkits.h"
#include "server/backend/host.h"

namespace gpucmp {
namespace {

// What one multiprocessor does in a cycle, by the CUDA Programming Guide's table of throughputs.
struct Lanes {
  const char* architecture;
  int fp32;
  int fp64;
  int int32;  // Multiply-adds.
};

constexpr std::array kLanes = std::to_array<Lanes>({{"sm_70", 64, 32, 64},
                                                    {"sm_75", 64, 2, 64},
                                                    {"sm_80", 64, 32, 64},
                                                    {"sm_86", 128, 2, 64},
                                                    {"sm_89", 128, 2, 64},
                                                    {"sm_90", 128, 64, 64}});

void SetPeaks(double clock_hz, v1::Device& device) {
  const auto* lanes = std::ranges::find(kLanes, device.architecture(), &Lanes::architecture);
  if (lanes == kLanes.end()) return;
  const double cycles = clock_hz * device.compute_units();
  device.mutable_peaks()->insert({{"fp32", 2 * lanes->fp32 * cycles},
                                  {"fp64", 2 * lanes->fp64 * cycles},
                                  {"int32", 2 * lanes->int32 * cycles},
                                  {"special", 16 * cycles}});
  // Turing's shared memory is half as wide.
  (*device.mutable_peaks())["local"] = (device.architecture() == "sm_75" ? 64 : 128) * cycles;
}

absl::StatusOr<v1::Device> Describe(const CudaDriver& cu, CUdevice handle) {
  std::array<char, 256> name{};
  CUuuid uuid{};
  size_t memory = 0;
  RETURN_IF_ERROR(
      cu.Check(cu.cuDeviceGetName(name.data(), name.size() - 1, handle), "naming a GPU"));
  RETURN_IF_ERROR(cu.Check(cu.device_uuid(&uuid, handle), "identifying a GPU"));
  RETURN_IF_ERROR(cu.Check(cu.cuDeviceTotalMem(&memory, handle), "sizing a GPU's memory"));
  const auto get = [&](CUdevice_attribute attribute) {
    int value = 0;
    cu.cuDeviceGetAttribute(&value, attribute, handle);
    return value;
  };
  v1::Device device;
  device.set_kind(v1::Device::GPU);
  device.set_name(ValidUtf8(name.data()));
  device.set_uuid(FormatUuid("GPU", {uuid.bytes, sizeof uuid.bytes}));
  device.set_driver(Printable(
      absl::StripAsciiWhitespace(ReadFile("/sys/module/nvidia/version", 64).value_or(""))));
  device.set_compute_units(get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  device.set_memory_bytes(memory);
  device.set_l2_bytes(get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE));
  // Two transfers a cycle; the clock is in kHz and the width in bits.
  device.set_peak_bytes_per_s(2 * 1e3 * get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                              get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8);
  device.set_architecture(absl::StrCat("sm_", get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                       get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)));
  SetPeaks(1e3 * get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE), device);
  v1::ApiSupport& support = *device.add_apis();
  support.set_api(v1::CUDA);
  support.set_max_group_threads(get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
  for (const auto axis : {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
                          CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z}) {
    support.add_max_group(get(axis));
  }
  for (const auto axis : {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
                          CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z}) {
    support.add_max_grid(get(axis));
  }
  support.set_max_buffer_bytes(memory);
  return device;
}

}  // namespace

absl::StatusOr<std::vector<FoundDevice>> FindCudaDevices() {
  ASSIGN_OR_RETURN(const CudaDriver* cu, CudaDriver::Get());
  int version = 0;
  int count = 0;
  RETURN_IF_ERROR(cu->Check(cu->cuDriverGetVersion(&version), "asking for the driver's version"));
  RETURN_IF_ERROR(cu->Check(cu->cuDeviceGetCount(&count), "counting GPUs"));
  // A driver does not load the code of a later major version.
  const std::vector<v1::Toolkit> toolkits = FindToolkits(version / 1000);

  std::vector<FoundDevice> devices(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    FoundDevice& found = devices[ordinal];
    CUdevice handle = 0;
    RETURN_IF_ERROR(cu->Check(cu->cuDeviceGet(&handle, ordinal), "listing GPUs"));
    ASSIGN_OR_RETURN(found.device, Describe(*cu, handle));
    found.nvidia = true;
    v1::ApiSupport& support = *found.device.mutable_apis(0);
    support.set_version(absl::StrCat("CUDA ", version / 1000, ".", version % 1000 / 10));
    support.set_state(toolkits.empty() ? v1::ApiSupport::BROKEN : v1::ApiSupport::READY);
    if (toolkits.empty()) {
      support.set_reason(absl::StrCat(
          "no NVRTC that this driver supports (CUDA 12 up to the driver's ", version / 1000,
          ") was found; install a CUDA toolkit, or set CUDA_HOME to its folder"));
      continue;
    }
    support.set_compiler("NVRTC " + toolkits[0].version());
    support.mutable_toolkits()->Assign(toolkits.begin(), toolkits.end());
    found.open = [cu, handle, toolkits, architecture = found.device.architecture()] {
      return OpenCuda(*cu, handle, toolkits, architecture);
    };
  }
  return devices;
}

absl::StatusOr<v1::ProgramImage> CompileWithoutGpu(const v1::ProgramSource& source) {
  return CompileCuda(FindToolkits(INT_MAX), source, "sm_80");
}

}  // namespace gpucmp
