#include "server/worker/listing.h"

#include "common/api.h"
#include "common/plan.h"
#include "common/status_macros.h"
#include "server/backend/cuda/devices.h"
#include "server/worker/build.h"
#include "server/worker/header_tree.h"

namespace gpucmp {
namespace {

absl::StatusOr<Program> CompileOnly(const v1::ProgramSource& source) {
  if (source.source().format() == v1::Source::CUBIN)
    return absl::UnavailableError("only an NVIDIA GPU's driver lists the kernels of a cubin");
  Program program;
  ASSIGN_OR_RETURN(program.image, CompileWithoutGpu(source));
  return program;
}

absl::StatusOr<v1::ProgramImage> ImageOf(const v1::VariantPlan& variant, const v1::Plan& plan,
                                         WarmDevice& device) {
  const v1::Api api = variant.outcome().api();
  if (api == v1::CUDA && SupportFor(plan.device(), api).state() != v1::ApiSupport::READY) {
    ASSIGN_OR_RETURN(const Program program, BuildWithHeaders(variant.program(), CompileOnly));
    return program.image;
  }
  ASSIGN_OR_RETURN(Runtime * runtime, device.Get(api));
  ASSIGN_OR_RETURN(const ProgramCache::Found found, runtime->programs().Get(variant.program()));
  return found.loaded->program.image;
}

}  // namespace

v1::Result ListKernels(const v1::Plan& plan, WarmDevice& device, const Announce& announce) {
  v1::Result result = StartResult(plan);
  for (int index = 0; index < plan.variants_size(); ++index) {
    if (index > 0) result.add_comparisons();
    v1::VariantResult& variant = *result.mutable_variants(index);
    if (!Runnable(variant)) continue;
    announce(v1::Activity::BUILDING, index, 0);
    const absl::StatusOr<v1::ProgramImage> image = ImageOf(plan.variants(index), plan, device);
    if (image.ok()) {
      RuleOut(variant, v1::VariantResult::SKIPPED, "its kernels were only listed");
      *variant.mutable_kernels() = image->kernels();
    } else {
      RuleOutForBuild(image.status(), plan.variants(index), variant);
    }
  }
  return result;
}

}  // namespace gpucmp
