#include "server/worker/variant.h"

#include "common/plan.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

Launch MakeLaunch(const Variant& variant, const v1::LaunchPlan& plan,
                  const std::vector<Memory*>& memories) {
  Launch launch;
  launch.kernel = variant.program->program.kernels[variant.kernels[plan.stage()]].get();
  launch.geometry = plan.geometry();
  launch.args.reserve(plan.args_size());
  for (const v1::Value& value : plan.args()) {
    launch.args.push_back(value.has_buffer()   ? Argument(memories[value.buffer()])
                          : value.has_scalar() ? Argument(value.scalar())
                                               : Argument(LocalMemory{value.local_bytes()}));
  }
  return launch;
}

}  // namespace

Pipeline::Pipeline(const Variant& variant, std::vector<Memory*> memories)
    : memories(std::move(memories)) {
  for (const v1::LaunchPlan& plan : variant.plan->setup())
    setup.push_back(MakeLaunch(variant, plan, this->memories));
  for (const v1::LaunchPlan& plan : variant.plan->launches())
    run.push_back(MakeLaunch(variant, plan, this->memories));
}

absl::Status Pipeline::FillSymbols(const Variant& variant) const {
  for (int index = 0; index < variant.plan->symbols_size(); ++index) {
    const v1::Value& value = variant.plan->symbols(index).value();
    std::string bytes = value.scalar();
    if (value.has_buffer()) {
      bytes.resize(BytesOf(variant.plan->buffers(static_cast<int>(value.buffer()))));
      RETURN_IF_ERROR(
          memories[value.buffer()]->Download(0, std::as_writable_bytes(std::span(bytes))));
    }
    RETURN_IF_ERROR(
        variant.program->program.symbols[index].memory->Upload(0, std::as_bytes(std::span(bytes))));
  }
  return absl::OkStatus();
}

absl::StatusOr<Binding> Bind(const Variant& variant) {
  std::vector<Buffer*> buffers;
  std::vector<Memory*> memories;
  for (const v1::BufferPlan& plan : variant.plan->buffers()) {
    ASSIGN_OR_RETURN(buffers.emplace_back(), variant.pool->Get(plan));
    memories.push_back(&buffers.back()->contents());
  }
  Binding binding{std::move(buffers), {}, {}, Pipeline(variant, std::move(memories))};
  for (const Buffer* buffer : binding.buffers) {
    binding.fill.push_back(variant.runtime->FillLaunch(buffer->region()));
    // The set-up may work on any buffer in place.
    if (buffer->plan().first().restore() || !binding.pipeline.setup.empty())
      binding.restore.push_back(binding.fill.back());
  }
  return binding;
}

absl::Status Ready(const Variant& variant, const Binding& binding, std::span<const Launch> fills) {
  RETURN_IF_ERROR(variant.runtime->Run(fills));
  RETURN_IF_ERROR(binding.pipeline.FillSymbols(variant));
  if (binding.pipeline.setup.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(variant.runtime->Run(binding.pipeline.setup));
  return binding.pipeline.FillSymbols(variant);
}

}  // namespace gpucmp
