#include "server/worker/build.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/plan.h"
#include "common/spelling.h"
#include "common/text.h"
#include "server/backend/compiler_input.h"
#include "server/worker/arguments.h"

namespace gpucmp {
namespace {

using VariantResult = v1::VariantResult;

// Of the name that the message of Missing() quotes.
std::string PlaceOfMissing(absl::string_view message, const v1::VariantPlan& plan) {
  for (const v1::Stage& stage : plan.stages()) {
    if (absl::StrContains(message, "kernel " + Quote(stage.kernel()))) return stage.kernel_place();
  }
  return plan.symbols_place();
}

// Those of the job's defines, and of its -D flags.
std::vector<std::string> MacrosOf(const v1::ProgramSource& source) {
  std::vector<std::string> names = Keys(source.defines());
  for (const std::string& flag : source.options()) {
    if (flag.starts_with("-D")) names.push_back(flag.substr(2, flag.find('=') - 2));
  }
  return names;
}

}  // namespace

void RuleOutForBuild(const absl::Status& error, const v1::VariantPlan& plan,
                     VariantResult& result) {
  if (absl::IsInvalidArgument(error)) {
    result.set_build_log(std::string(error.message()));
    RuleOut(result, VariantResult::BUILD_FAILED,
            absl::StrCat(plan.program().source().name(), " does not compile:\n", error.message()));
  } else if (absl::IsNotFound(error)) {
    const std::string place = PlaceOfMissing(error.message(), plan);
    RuleOut(result, VariantResult::INVALID,
            absl::StrCat(place, place.empty() ? "" : ": ", error.message()));
  } else {
    RuleOut(result, VariantResult::UNAVAILABLE, error.message());
  }
}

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
  if (!image.compiler().empty()) result.set_compiler(image.compiler());
  result.mutable_cold()->set_build_ns(image.build_ns());
  result.mutable_cold()->set_build_origin(found->origin);
  for (const std::string& name : MacrosOf(variant.plan->program())) {
    if (!Redefines(image.log(), name)) continue;
    return RuleOut(result, VariantResult::INVALID,
                   absl::StrCat(variant.plan->program().source().name(), ": the job defines ", name,
                                ", and so does the source or a -D option; remove one, or put the "
                                "source's under #ifndef"));
  }
  const absl::StatusOr<std::vector<int>> kernels =
      ChooseKernels(*variant.plan, variant.program->program);
  if (!kernels.ok()) return RuleOut(result, VariantResult::INVALID, kernels.status().message());
  variant.kernels = *kernels;
  for (int stage = 0; stage < result.launches_size(); ++stage) {
    *result.mutable_launches(stage)->mutable_resources() =
        image.kernels(variant.kernels[stage]).resources();
  }
}

}  // namespace gpucmp
