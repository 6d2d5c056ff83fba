#include "server/worker/build.h"

#include "absl/strings/str_cat.h"
#include "common/plan.h"
#include "server/backend/compiler_input.h"
#include "server/worker/arguments.h"

namespace gpucmp {
namespace {

using VariantResult = v1::VariantResult;

void RuleOutForBuild(const absl::Status& error, const v1::VariantPlan& plan,
                     VariantResult& result) {
  if (absl::IsInvalidArgument(error)) {
    result.set_build_log(std::string(error.message()));
    RuleOut(result, VariantResult::BUILD_FAILED,
            absl::StrCat(plan.program().source().name(), " does not compile:\n", error.message()));
  } else if (absl::IsNotFound(error)) {
    RuleOut(result, VariantResult::INVALID,
            absl::StrCat(plan.launches(0).kernel_place(), ": ", error.message()));
  } else {
    RuleOut(result, VariantResult::UNAVAILABLE, error.message());
  }
}

}  // namespace

void Build(Variant& variant) {
  VariantResult& result = *variant.result;
  result.mutable_cold()->set_context_ns(variant.runtime->context_ns());
  const absl::StatusOr<ProgramCache::Found> found =
      variant.runtime->programs().Get(variant.plan->program());
  if (!found.ok()) return RuleOutForBuild(found.status(), *variant.plan, result);
  variant.program = found->loaded;
  const v1::ProgramImage& image = variant.program->program.image;
  *result.mutable_flags() = image.flags();
  result.set_build_log(image.log());
  result.mutable_cold()->set_build_ns(image.build_ns());
  result.mutable_cold()->set_build_origin(found->origin);
  for (const auto& [name, value] : variant.plan->program().defines()) {
    if (!Redefines(image.log(), name)) continue;
    return RuleOut(result, VariantResult::INVALID,
                   absl::StrCat(variant.plan->program().source().name(), ": the job defines ", name,
                                ", and so does the source or a -D option; remove one, or put the "
                                "source's under #ifndef"));
  }
  for (int index = 0; index < variant.plan->launches_size(); ++index) {
    const v1::LaunchPlan& launch = variant.plan->launches(index);
    const v1::KernelInfo& kernel = image.kernels(static_cast<int>(launch.kernel()));
    *result.mutable_launches(index)->mutable_resources() = kernel.resources();
    if (const absl::Status status = CheckLaunch(launch, kernel); !status.ok()) {
      return RuleOut(result, VariantResult::INVALID, status.message());
    }
  }
}

}  // namespace gpucmp
