#include "server/backend/cuda/cuda_backend.h"

#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/status_macros.h"
#include "server/backend/compiler_input.h"
#include "server/backend/cuda/compiler.h"
#include "server/backend/cuda/module.h"
#include "server/backend/cuda/profiler.h"

namespace gpucmp {
namespace {

// Owns a driver handle, given the function that destroys it.
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, CUresult (*)(Handle)>;

// Kernels get this much shared memory without asking.
constexpr uint32_t kPlainSharedBytes = 48 << 10;

class CudaMemory final : public Memory {
 public:
  CudaMemory(const CudaDriver& cu, CUstream stream, CUdeviceptr address, bool owner)
      : cu_(cu), stream_(stream), address_(address), owner_(owner) {}
  CudaMemory(const CudaMemory&) = delete;
  CudaMemory& operator=(const CudaMemory&) = delete;
  ~CudaMemory() override {
    if (owner_) cu_.cuMemFree(address_);
  }

  absl::StatusOr<std::unique_ptr<Memory>> View(size_t offset, size_t /*bytes*/) override {
    return std::make_unique<CudaMemory>(cu_, stream_, address_ + offset, false);
  }
  absl::Status Upload(size_t offset, std::span<const std::byte> from) override {
    return Finish(cu_.cuMemcpyHtoDAsync(address_ + offset, from.data(), from.size(), stream_));
  }
  absl::Status Download(size_t offset, std::span<std::byte> to) const override {
    return Finish(cu_.cuMemcpyDtoHAsync(to.data(), address_ + offset, to.size(), stream_));
  }

  const CUdeviceptr& address() const { return address_; }

 private:
  absl::Status Finish(CUresult queued) const {
    return cu_.Check(queued == CUDA_SUCCESS ? cu_.cuStreamSynchronize(stream_) : queued, "copying");
  }

  const CudaDriver& cu_;
  CUstream stream_;
  CUdeviceptr address_;
  bool owner_;
};

// One reference to a device's primary context.
class PrimaryContext {
 public:
  PrimaryContext(const CudaDriver& cu, CUdevice device) : cu_(cu), device_(device) {}
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext() {
    if (context_ != nullptr) cu_.cuDevicePrimaryCtxRelease(device_);
  }

  absl::Status Enter() {
    RETURN_IF_ERROR(
        cu_.Check(cu_.cuDevicePrimaryCtxRetain(&context_, device_), "creating a context"));
    return cu_.Check(cu_.cuCtxSetCurrent(context_), "entering the context");
  }

 private:
  const CudaDriver& cu_;
  CUdevice device_;
  CUcontext context_ = nullptr;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(const CudaDriver& cu, CUdevice device, std::vector<v1::Toolkit> toolkits,
              std::string architecture)
      : cu_(cu),
        toolkits_(std::move(toolkits)),
        architecture_(std::move(architecture)),
        context_(cu, device),
        profiler_(MakeCudaProfiler(cu, device, toolkits_, *this)) {}

  absl::Status Open() {
    RETURN_IF_ERROR(context_.Enter());
    CUstream stream = nullptr;
    RETURN_IF_ERROR(
        cu_.Check(cu_.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "creating a stream"));
    stream_.reset(stream);
    for (Owned<CUevent>* owner : {&start_, &end_}) {
      CUevent event = nullptr;
      RETURN_IF_ERROR(cu_.Check(cu_.cuEventCreate(&event, CU_EVENT_DEFAULT), "creating an event"));
      owner->reset(event);
    }
    return absl::OkStatus();
  }

  std::string CompilerIdentity() const override {
    std::string identity;
    for (const v1::Toolkit& toolkit : toolkits_)
      absl::StrAppend(&identity, FileIdentity(toolkit.nvrtc()), FileIdentity(toolkit.nvcc()));
    return identity;
  }

  absl::StatusOr<v1::ProgramImage> Compile(const v1::ProgramSource& source) const override {
    if (source.source().format() == v1::Source::CUBIN)
      return absl::UnimplementedError("a cubin is only loaded");
    ASSIGN_OR_RETURN(v1::ProgramImage image, CompileCuda(toolkits_, source, architecture_));
    if (!image.code().starts_with("\177ELF"))
      image.set_compiler(
          absl::StrCat(image.compiler(), image.compiler().empty() ? "" : " and ", "the driver"));
    return image;
  }

  absl::StatusOr<Program> Build(const v1::ProgramSource& source,
                                const v1::ProgramImage* earlier) override {
    Program program;
    v1::ProgramImage& image = program.image;
    if (earlier != nullptr) {
      image = *earlier;
    } else if (source.source().format() == v1::Source::CUBIN) {
      image.set_code(source.source().content());
      image.set_compiler("a given cubin");
    } else {
      ASSIGN_OR_RETURN(image, Compile(source));
    }
    ASSIGN_OR_RETURN(const std::shared_ptr<CUmod_st> module,
                     LoadModule(cu_, source, architecture_, image));
    for (v1::KernelInfo& info : *image.mutable_kernels()) {
      ASSIGN_OR_RETURN(program.kernels.emplace_back(), LoadKernel(module, info));
    }
    for (int index = 0; index < image.symbols_size(); ++index) {
      CUdeviceptr address = 0;
      Symbol& symbol = program.symbols.emplace_back();
      if (cu_.cuModuleGetGlobal(&address, &symbol.bytes, module.get(),
                                image.symbols(index).c_str()) != CUDA_SUCCESS)
        return Missing(source, "variable", source.symbols(index), {});
      symbol.memory = std::make_unique<CudaMemory>(cu_, stream_.get(), address, false);
    }
    return program;
  }

  absl::StatusOr<std::unique_ptr<Memory>> Allocate(size_t bytes) override {
    CUdeviceptr address = 0;
    RETURN_IF_ERROR(cu_.Check(cu_.cuMemAlloc(&address, bytes), "allocating device memory"));
    return std::make_unique<CudaMemory>(cu_, stream_.get(), address, true);
  }

  absl::StatusOr<std::shared_ptr<std::byte>> Pin(size_t bytes) override {
    void* memory = nullptr;
    RETURN_IF_ERROR(cu_.Check(cu_.cuMemAllocHost(&memory, bytes), "locking host memory"));
    return std::shared_ptr<std::byte>(static_cast<std::byte*>(memory), cu_.cuMemFreeHost);
  }

  absl::StatusOr<double> Run(std::span<const Launch> before,
                             std::span<const Launch> timed) override {
    const absl::Status queued = Queue(before, timed);
    RETURN_IF_ERROR(cu_.Check(cu_.cuStreamSynchronize(stream_.get()), "the kernel failed"));
    RETURN_IF_ERROR(queued);
    if (timed.empty()) return 0;
    float milliseconds = 0;
    RETURN_IF_ERROR(
        cu_.Check(cu_.elapsed_time(&milliseconds, start_.get(), end_.get()), "reading the timer"));
    return std::round(1e6 * milliseconds);
  }

  Profiler* profiler() override { return profiler_.get(); }

 private:
  // Where no compiler's log has told the kernel's resources, the driver does.
  absl::StatusOr<std::unique_ptr<Kernel>> LoadKernel(const std::shared_ptr<CUmod_st>& module,
                                                     v1::KernelInfo& info) {
    auto kernel = std::make_unique<CudaKernel>();
    kernel->module = module;
    RETURN_IF_ERROR(
        cu_.Check(cu_.cuModuleGetFunction(&kernel->function, module.get(), info.symbol().c_str()),
                  "loading the kernel"));
    const auto get = [&](CUfunction_attribute attribute) {
      int value = 0;
      cu_.cuFuncGetAttribute(&value, attribute, kernel->function);
      return value;
    };
    kernel->max_group_size = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    kernel->shared_bytes = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    if (v1::Resources& resources = *info.mutable_resources(); !resources.has_registers()) {
      resources.set_registers(get(CU_FUNC_ATTRIBUTE_NUM_REGS));
      resources.set_stack_bytes(get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
      resources.set_shared_bytes(kernel->shared_bytes);
    }
    return kernel;
  }

  absl::Status Queue(std::span<const Launch> before, std::span<const Launch> timed) {
    for (const Launch& launch : before) RETURN_IF_ERROR(Queue(launch));
    if (timed.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(
        cu_.Check(cu_.cuEventRecord(start_.get(), stream_.get()), "starting the timer"));
    for (const Launch& launch : timed) RETURN_IF_ERROR(Queue(launch));
    return cu_.Check(cu_.cuEventRecord(end_.get(), stream_.get()), "stopping the timer");
  }

  absl::Status Queue(const Launch& launch) {
    const auto& kernel = static_cast<const CudaKernel&>(*launch.kernel);
    const v1::Geometry& geometry = launch.geometry;
    std::array<unsigned, 3> grid = {1, 1, 1};
    std::array<unsigned, 3> group = {1, 1, 1};
    for (int axis = 0; axis < geometry.group_size(); ++axis) {
      group[axis] = geometry.group(axis);
      grid[axis] = geometry.threads(axis) / geometry.group(axis);
    }
    std::vector<const void*> args;
    args.reserve(launch.args.size());
    for (const Argument& arg : launch.args) {
      if (const auto* memory = std::get_if<const Memory*>(&arg)) {
        args.push_back(&static_cast<const CudaMemory*>(*memory)->address());
      } else {
        args.push_back(std::get<std::string>(arg).data());
      }
    }
    const uint32_t shared = geometry.dynamic_shared_bytes();
    if (shared + kernel.shared_bytes > kPlainSharedBytes) {
      // If it is too much, the launch says so.
      cu_.cuFuncSetAttribute(kernel.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                             static_cast<int>(shared));
    }
    const CUresult result =
        cu_.cuLaunchKernel(kernel.function, grid[0], grid[1], grid[2], group[0], group[1], group[2],
                           shared, stream_.get(), const_cast<void**>(args.data()), nullptr);
    absl::Status status = cu_.Check(result, "launching");
    if (result != CUDA_ERROR_INVALID_VALUE && result != CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
      return status;
    return absl::InvalidArgumentError(absl::StrCat(
        status.message(), "; this kernel allows groups of up to ", kernel.max_group_size,
        " threads: use a smaller group", shared > 0 ? ", or less shared_bytes" : ""));
  }

  const CudaDriver& cu_;
  std::vector<v1::Toolkit> toolkits_;
  std::string architecture_;
  PrimaryContext context_;  // Before all that lives in it.
  std::unique_ptr<Profiler> profiler_;
  Owned<CUstream> stream_{nullptr, cu_.cuStreamDestroy};
  Owned<CUevent> start_{nullptr, cu_.cuEventDestroy};
  Owned<CUevent> end_{nullptr, cu_.cuEventDestroy};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> OpenCuda(const CudaDriver& cu, CUdevice device,
                                                  std::vector<v1::Toolkit> toolkits,
                                                  std::string architecture) {
  auto backend =
      std::make_unique<CudaBackend>(cu, device, std::move(toolkits), std::move(architecture));
  RETURN_IF_ERROR(backend->Open());
  return backend;
}

}  // namespace gpucmp
