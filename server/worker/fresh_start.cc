#include "server/worker/fresh_start.h"

#include "common/plan.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "server/worker/arguments.h"
#include "server/worker/discovery.h"

namespace gpucmp {
namespace {

// A job's buffers without the worker's kernels, which would warm the driver up.
class PlainBuffers {
 public:
  // Works out the inputs, which is no part of any phase.
  absl::Status Prepare(const v1::VariantPlan& plan, HostData& host) {
    for (const v1::BufferPlan& buffer : plan.buffers()) {
      Entry& entry = entries_.emplace_back();
      entry.bytes = BytesOf(buffer);
      if (IsOutput(buffer)) entry.output.resize(entry.bytes);
      if (buffer.first().poison()) continue;
      ASSIGN_OR_RETURN(entry.input, host.Contents(buffer));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Memory*>> Upload(Backend& backend) {
    std::vector<Memory*> memories;
    for (Entry& entry : entries_) {
      // A kernel that reads a little past its buffer has passed its check.
      ASSIGN_OR_RETURN(entry.memory, backend.Allocate(entry.bytes + 2 * support::kGuardBytes));
      ASSIGN_OR_RETURN(entry.view, entry.memory->View(support::kGuardBytes, entry.bytes));
      if (!entry.input.empty()) RETURN_IF_ERROR(entry.view->Upload(0, entry.input));
      memories.push_back(entry.view.get());
    }
    return memories;
  }

  absl::Status Download() {
    for (Entry& entry : entries_) {
      if (!entry.output.empty()) RETURN_IF_ERROR(entry.view->Download(0, entry.output));
    }
    return absl::OkStatus();
  }

 private:
  struct Entry {
    uint64_t bytes = 0;
    std::span<const std::byte> input;
    std::vector<std::byte> output;
    std::unique_ptr<Memory> memory;
    std::unique_ptr<Memory> view;
  };
  std::vector<Entry> entries_;
};

// OpenCL compiles from source in any case, and its image only spares gpucmp's own questions to the
// compiler. For CUDA the image stands for a cached or ahead-of-time build.
absl::StatusOr<ProgramCache::Found> BuildOnce(const v1::Plan& plan, Backend& backend,
                                              DiskCache disk) {
  const v1::VariantPlan& variant = plan.variants(0);
  v1::ProgramSource source = variant.program();
  if (variant.outcome().api() == v1::CUDA && !plan.cached_start()) {
    disk = DiskCache("");
    if (variant.outcome().compiler().starts_with("nvcc")) source.set_compiler(v1::NVCC);
  }
  return ProgramCache(backend, plan.device(), std::move(disk), 1).Get(source);
}

}  // namespace

absl::StatusOr<v1::Result> TimeFreshStart(const v1::Plan& plan, HostData& host, DiskCache disk,
                                          const Announce& announce) {
  v1::Result result = StartResult(plan);
  RuleOut(*result.mutable_variants(0), v1::VariantResult::SKIPPED, "only its start was timed");
  v1::Start& start = *result.mutable_variants(0)->add_starts();
  std::unique_ptr<Backend> backend;  // Before all that it makes.
  Variant variant;
  variant.plan = &plan.variants(0);
  announce(v1::Activity::STARTING, 0, 0);
  PlainBuffers buffers;
  RETURN_IF_ERROR(buffers.Prepare(*variant.plan, host));

  Stopwatch phase;
  ASSIGN_OR_RETURN(const BackendFactory open,
                   DiscoverOne(variant.plan->outcome().api(), plan.device().uuid()));
  start.set_driver_ns(phase.Lap());
  ASSIGN_OR_RETURN(backend, open());
  start.set_context_ns(phase.Lap());

  announce(v1::Activity::BUILDING, 0, 0);
  ASSIGN_OR_RETURN(const ProgramCache::Found found, BuildOnce(plan, *backend, std::move(disk)));
  start.set_build_ns(phase.Lap());
  variant.program = found.loaded;
  ASSIGN_OR_RETURN(variant.kernels, ChooseKernels(*variant.plan, variant.program->program));

  announce(v1::Activity::CHECKING, 0, 0);
  phase.Lap();
  ASSIGN_OR_RETURN(std::vector<Memory*> memories, buffers.Upload(*backend));
  start.set_upload_ns(phase.Lap());
  const Pipeline pipeline(variant, std::move(memories));

  announce(v1::Activity::CHECKING, 0, LaunchesInRun(*variant.plan));
  phase.Lap();
  for (const std::vector<Launch>* launches : {&pipeline.setup, &pipeline.run}) {
    if (launches->empty()) continue;
    RETURN_IF_ERROR(pipeline.FillSymbols(variant));
    RETURN_IF_ERROR(backend->Run(*launches, {}).status());
  }
  start.set_first_launch_ns(phase.Lap());
  announce(v1::Activity::CHECKING, 0, 0);
  RETURN_IF_ERROR(buffers.Download());
  start.set_download_ns(phase.Lap());
  return result;
}

}  // namespace gpucmp
