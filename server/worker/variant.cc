#include "server/worker/variant.h"

#include "common/status_macros.h"

namespace gpucmp {

absl::StatusOr<Binding> Bind(const Variant& variant) {
  Binding binding;
  for (const v1::BufferPlan& plan : variant.plan->buffers()) {
    ASSIGN_OR_RETURN(Buffer * buffer, variant.pool->Get(plan));
    binding.buffers.push_back(buffer);
    binding.fill.push_back(variant.runtime->FillLaunch(buffer->region()));
    // An output with first contents is one that the kernel adds to.
    if (plan.role() == v1::Buffer::OUT ? plan.has_fill_bits() : plan.role() != v1::Buffer::IN) {
      binding.restore.push_back(binding.fill.back());
    }
  }
  for (const v1::LaunchPlan& plan : variant.plan->launches()) {
    Launch& launch = binding.run.emplace_back();
    launch.kernel = variant.program->program.kernels[plan.kernel()].get();
    launch.geometry = plan.geometry();
    for (const v1::ArgumentPlan& arg : plan.args()) {
      launch.args.push_back(arg.has_buffer() ? Argument(&binding.buffers[arg.buffer()]->contents())
                                             : Argument(arg.scalar()));
    }
  }
  return binding;
}

}  // namespace gpucmp
