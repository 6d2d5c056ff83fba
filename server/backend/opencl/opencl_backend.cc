#include "server/backend/opencl/opencl_backend.h"

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"

#include "server/backend/opencl/compiler.h"

namespace gpucmp {
namespace {

class OpenClMemory final : public Memory {
 public:
  OpenClMemory(cl::CommandQueue queue, cl::Buffer buffer)
      : queue_(std::move(queue)), buffer_(std::move(buffer)) {}

  absl::StatusOr<std::unique_ptr<Memory>> View(size_t offset, size_t bytes) override {
    const cl_buffer_region region{offset, bytes};
    cl_int code = CL_SUCCESS;
    cl::Buffer part =
        buffer_.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    RETURN_IF_ERROR(CheckCl(code, "creating a sub-buffer"));
    return std::make_unique<OpenClMemory>(queue_, std::move(part));
  }
  absl::Status Upload(size_t offset, std::span<const std::byte> from) override {
    RETURN_IF_ERROR(CheckCl(
        queue_.enqueueWriteBuffer(buffer_, CL_FALSE, offset, from.size(), from.data()), "copying"));
    // A blocking write may return before the device has the data.
    return CheckCl(queue_.finish(), "copying");
  }
  absl::Status Download(size_t offset, std::span<std::byte> to) const override {
    return CheckCl(queue_.enqueueReadBuffer(buffer_, CL_TRUE, offset, to.size(), to.data()),
                   "copying");
  }

  const cl::Buffer& buffer() const { return buffer_; }

 private:
  cl::CommandQueue queue_;
  cl::Buffer buffer_;
};

struct OpenClKernel final : Kernel {
  explicit OpenClKernel(cl::Kernel handle) : kernel(std::move(handle)) {}
  cl::Kernel kernel;
};

absl::Status SetArguments(cl::Kernel& kernel, const std::vector<Argument>& args) {
  for (cl_uint index = 0; index < args.size(); ++index) {
    cl_int code = CL_SUCCESS;
    if (const auto* value = std::get_if<std::string>(&args[index])) {
      code = kernel.setArg(index, value->size(), value->data());
    } else if (const auto* local = std::get_if<LocalMemory>(&args[index])) {
      code = kernel.setArg(index, cl::Local(local->bytes));
    } else {
      code = kernel.setArg(
          index, static_cast<const OpenClMemory*>(std::get<const Memory*>(args[index]))->buffer());
    }
    if (code != CL_SUCCESS) {
      return absl::InvalidArgumentError(
          CheckCl(code, absl::StrCat("argument ", index + 1, " does not fit the kernel"))
              .message());
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<double> Between(const cl::Event& first, const cl::Event& last) {
  cl_ulong start = 0;
  cl_ulong end = 0;
  RETURN_IF_ERROR(
      CheckCl(first.getProfilingInfo(CL_PROFILING_COMMAND_START, &start), "reading the timer"));
  RETURN_IF_ERROR(
      CheckCl(last.getProfilingInfo(CL_PROFILING_COMMAND_END, &end), "reading the timer"));
  return static_cast<double>(static_cast<int64_t>(end - start));
}

class OpenClBackend final : public Backend {
 public:
  OpenClBackend(cl::Device device, cl::Context context, cl::CommandQueue queue)
      : device_(std::move(device)), context_(std::move(context)), queue_(std::move(queue)) {}

  std::string CompilerIdentity() const override {
    return cl::Platform(device_.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_VERSION>();
  }

  absl::StatusOr<Program> Build(const v1::ProgramSource& source,
                                const v1::ProgramImage* earlier) override {
    ASSIGN_OR_RETURN(OpenClProgram built, BuildOpenCl(context_, device_, source, earlier));
    Program program{.image = std::move(built.image), .kernels = {}, .symbols = {}};
    for (const cl::Kernel& kernel : built.kernels) {
      program.kernels.push_back(std::make_unique<OpenClKernel>(kernel));
    }
    return program;
  }

  // The driver's own cache then holds what Build() needs.
  absl::StatusOr<v1::ProgramImage> Compile(const v1::ProgramSource& source) const override {
    ASSIGN_OR_RETURN(OpenClProgram built, BuildOpenCl(context_, device_, source, nullptr));
    return std::move(built.image);
  }

  absl::StatusOr<std::unique_ptr<Memory>> Allocate(size_t bytes) override {
    cl_int code = CL_SUCCESS;
    cl::Buffer buffer(context_, memory_flags_, bytes, nullptr, &code);
    RETURN_IF_ERROR(CheckCl(code, "allocating device memory"));
    // Drivers take the memory only at first use, and only then say that there is none.
    RETURN_IF_ERROR(
        CheckCl(queue_.enqueueFillBuffer(buffer, cl_uchar{0}, 0, 1), "allocating device memory"));
    RETURN_IF_ERROR(CheckCl(queue_.finish(), "allocating device memory"));
    return std::make_unique<OpenClMemory>(queue_, std::move(buffer));
  }

  // OpenCL has no call for this, but drivers lock the pages of a mapped host buffer.
  absl::StatusOr<std::shared_ptr<std::byte>> Pin(size_t bytes) override {
    cl_int code = CL_SUCCESS;
    const cl::Buffer buffer(context_, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &code);
    RETURN_IF_ERROR(CheckCl(code, "locking host memory"));
    void* memory = queue_.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                           nullptr, nullptr, &code);
    RETURN_IF_ERROR(CheckCl(code, "locking host memory"));
    return std::shared_ptr<std::byte>(static_cast<std::byte*>(memory),
                                      [buffer, queue = queue_](std::byte* mapped) {
                                        queue.enqueueUnmapMemObject(buffer, mapped);
                                        queue.finish();
                                      });
  }

  absl::StatusOr<double> Run(std::span<const Launch> before,
                             std::span<const Launch> timed) override {
    cl::Event first;
    cl::Event last;
    const absl::Status queued = Queue(before, timed, first, last);
    // NVIDIA's driver reports a bad access as an invalid queue or a lack of resources.
    RETURN_IF_ERROR(
        CheckCl(queue_.finish(), "the kernel failed, as it does on a bad memory access"));
    RETURN_IF_ERROR(queued);
    if (timed.empty()) return 0;
    return Between(first, timed.size() == 1 ? first : last);
  }

 private:
  // Only the first and the last timed launch get an event, because each event costs device time.
  absl::Status Queue(std::span<const Launch> before, std::span<const Launch> timed,
                     cl::Event& first, cl::Event& last) {
    for (const Launch& launch : before) RETURN_IF_ERROR(Queue(launch, nullptr));
    for (const Launch& launch : timed) {
      RETURN_IF_ERROR(Queue(launch, &launch == &timed.front()  ? &first
                                    : &launch == &timed.back() ? &last
                                                               : nullptr));
    }
    return absl::OkStatus();
  }

  absl::Status Queue(const Launch& launch, cl::Event* event) {
    cl::Kernel& kernel = static_cast<OpenClKernel*>(launch.kernel)->kernel;
    RETURN_IF_ERROR(SetArguments(kernel, launch.args));
    const v1::Geometry& geometry = launch.geometry;
    const cl_int code = clEnqueueNDRangeKernel(
        queue_(), kernel(), geometry.threads_size(), nullptr, geometry.threads().data(),
        geometry.group().empty() ? nullptr : geometry.group().data(), 0, nullptr,
        event == nullptr ? nullptr : &(*event)());
    absl::Status status = CheckCl(code, "launching");
    if (code != CL_INVALID_WORK_GROUP_SIZE && code != CL_INVALID_WORK_ITEM_SIZE &&
        code != CL_INVALID_GLOBAL_WORK_SIZE && code != CL_OUT_OF_RESOURCES) {
      return status;
    }
    return absl::InvalidArgumentError(
        absl::StrCat(status.message(), "; the driver promises this kernel groups of ",
                     kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_),
                     " threads: use a smaller group, fewer threads or less local memory"));
  }

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  // PoCL aborts if memory runs out at first use. Host memory, which is a CPU's, is taken at once.
  cl_mem_flags memory_flags_ = (device_.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0
                                   ? CL_MEM_READ_WRITE
                                   : CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> OpenOpenCl(const cl::Device& device) {
  cl_int code = CL_SUCCESS;
  // Without properties: a loader refuses a platform in them that it did not find itself.
  cl::Context context(device, nullptr, nullptr, nullptr, &code);
  RETURN_IF_ERROR(CheckCl(code, "creating a context"));
  cl::CommandQueue queue(context, device, CL_QUEUE_PROFILING_ENABLE, &code);
  RETURN_IF_ERROR(CheckCl(code, "creating a queue"));
  return std::make_unique<OpenClBackend>(device, std::move(context), std::move(queue));
}

}  // namespace gpucmp
