// All that gpucmp asks of an API. Everything else is written once above this interface, so the
// APIs cannot be treated differently by accident.
//
// A backend and what it made belong to one thread. Memory of either side and kernels must not
// outlive their backend, nor a view its memory.
#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// Bytes on the device.
class Memory {
 public:
  virtual ~Memory() = default;

  // A part of this memory. `offset` is a multiple of 4096, and a view has no views of its own.
  virtual absl::StatusOr<std::unique_ptr<Memory>> View(size_t offset, size_t bytes) = 0;

  // Both return when the copy is complete.
  virtual absl::Status Upload(size_t offset, std::span<const std::byte> from) = 0;
  virtual absl::Status Download(size_t offset, std::span<std::byte> to) const = 0;
};

// A kernel that is loaded and ready to launch.
class Kernel {
 public:
  virtual ~Kernel() = default;
};

// A variable of a program's.
struct Symbol {
  std::unique_ptr<Memory> memory;
  size_t bytes = 0;
};

struct Program {
  v1::ProgramImage image;
  std::vector<std::unique_ptr<Kernel>> kernels;  // In the order of image.kernels().
  std::vector<Symbol> symbols;                   // In the order of the source's.
};

struct LocalMemory {
  size_t bytes = 0;
};

// A string holds the bytes of a value.
using Argument = std::variant<const Memory*, std::string, LocalMemory>;

struct Launch {
  Kernel* kernel = nullptr;
  v1::Geometry geometry;
  std::vector<Argument> args;
};

// What an API can tell about a kernel beside its time.
class Profiler {
 public:
  virtual ~Profiler() = default;

  // nvdisasm's listing of the whole program.
  virtual std::future<absl::StatusOr<std::string>> Disassemble(const v1::ProgramSource& source,
                                                               const v1::ProgramImage& image) = 0;

  virtual std::optional<double> Occupancy(const Launch& launch) = 0;

  // Counts what `launches` do. That takes several runs, and `ready` is called before each. The
  // process is unfit for timing afterwards. Unavailable says why there are no counters.
  virtual absl::StatusOr<v1::Counters> Count(absl::FunctionRef<absl::Status()> ready,
                                             std::span<const Launch> launches) = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  // Text that changes with anything but the source that can change a build.
  virtual std::string CompilerIdentity() const = 0;

  // Compiles and loads `source`; given the image of an earlier build, only loads it. Fails with
  // InvalidArgument and the compiler's log, or with NotFound for a name that the source lacks.
  virtual absl::StatusOr<Program> Build(const v1::ProgramSource& source,
                                        const v1::ProgramImage* earlier) = 0;

  // The image alone. Any thread may call this.
  virtual absl::StatusOr<v1::ProgramImage> Compile(const v1::ProgramSource& source) const = 0;

  // Fails with ResourceExhausted when the device's memory is full.
  virtual absl::StatusOr<std::unique_ptr<Memory>> Allocate(size_t bytes) = 0;

  // Page-locked host memory, which the device copies to and from at full speed.
  virtual absl::StatusOr<std::shared_ptr<std::byte>> Pin(size_t bytes) = 0;

  // Queues `before` and then `timed`, and waits. Returns what the device's timer reads for `timed`
  // as a whole, in nanoseconds; 0 if it is empty. InvalidArgument means that the driver refused a
  // launch; after any other error the process may be unfit to use the device.
  virtual absl::StatusOr<double> Run(std::span<const Launch> before,
                                     std::span<const Launch> timed) = 0;

  // Null where the API has none.
  virtual Profiler* profiler() { return nullptr; }
};

using BackendFactory = std::function<absl::StatusOr<std::unique_ptr<Backend>>()>;

// A device as one API sees it.
struct FoundDevice {
  v1::Device device;  // With that API's entry alone.
  BackendFactory open;
  bool nvidia = false;
};

}  // namespace gpucmp
