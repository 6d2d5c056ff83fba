#include "server/backend/cuda/profiler.h"

#include "common/status_macros.h"
#include "server/backend/cuda/counters.h"
#include "server/backend/cuda/disassembler.h"
#include "server/backend/cuda/module.h"

namespace gpucmp {
namespace {

constexpr uint64_t kWarp = 32;

class CudaProfiler final : public Profiler {
 public:
  CudaProfiler(const CudaDriver& cu, CUdevice device, std::vector<v1::Toolkit> toolkits,
               Backend& backend)
      : cu_(cu), device_(device), toolkits_(std::move(toolkits)), backend_(backend) {}

  std::future<absl::StatusOr<std::string>> Disassemble(const v1::ProgramSource& source,
                                                       const v1::ProgramImage& image) override {
    return std::async(std::launch::async,
                      [this, cubin = CubinOf(cu_, source, image)]() -> absl::StatusOr<std::string> {
                        RETURN_IF_ERROR(cubin.status());
                        return DisassembleCubin(toolkits_, *cubin);
                      });
  }

  std::optional<double> Occupancy(const Launch& launch) override {
    const uint64_t threads =
        std::ranges::fold_left(launch.geometry.group(), uint64_t{1}, std::multiplies());
    int groups = 0;
    int most = 0;
    if (cu_.cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &groups, static_cast<const CudaKernel*>(launch.kernel)->function,
            static_cast<int>(threads), launch.geometry.dynamic_shared_bytes()) != CUDA_SUCCESS ||
        cu_.cuDeviceGetAttribute(&most, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                                 device_) != CUDA_SUCCESS) {
      return std::nullopt;
    }
    const uint64_t warps = (threads + kWarp - 1) / kWarp;
    return static_cast<double>(warps * kWarp) * groups / most;
  }

  absl::StatusOr<v1::Counters> Count(absl::FunctionRef<absl::Status()> ready,
                                     std::span<const Launch> launches) override {
    if (!reader_) {
      CUcontext context = nullptr;
      RETURN_IF_ERROR(cu_.Check(cu_.cuCtxGetCurrent(&context), "finding the context"));
      int khz = 0;
      RETURN_IF_ERROR(
          cu_.Check(cu_.cuDeviceGetAttribute(&khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, device_),
                    "reading the clock"));
      ASSIGN_OR_RETURN(reader_, OpenCounters(toolkits_, device_, context, 1e3 * khz));
    }
    return reader_(ready, [&] { return backend_.Run(launches, {}).status(); });
  }

 private:
  const CudaDriver& cu_;
  CUdevice device_;
  std::vector<v1::Toolkit> toolkits_;
  Backend& backend_;
  CounterReader reader_;
};

}  // namespace

std::unique_ptr<Profiler> MakeCudaProfiler(const CudaDriver& cu, CUdevice device,
                                           std::vector<v1::Toolkit> toolkits, Backend& backend) {
  return std::make_unique<CudaProfiler>(cu, device, std::move(toolkits), backend);
}

}  // namespace gpucmp
