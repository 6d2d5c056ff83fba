#include "server/worker/evidence.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "common/job/limits.h"
#include "common/plan.h"
#include "common/stats/estimate.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "common/text.h"
#include "server/backend/instruction_mix.h"

namespace gpucmp {
namespace {

// `code`, unless all variants' would overfill the result.
std::string Fitting(const std::string& code, const char* what, const v1::Plan& plan,
                    v1::Evidence& evidence) {
  if (std::ssize(code) <= limits::kWorkerMessageBytes / 4 / plan.variants_size())
    return ValidUtf8(code);
  evidence.add_missing(absl::StrCat("the text of its ", what, ": it is too long to send"));
  return "";
}

void AddSass(const absl::StatusOr<std::string>& listing, const v1::Plan& plan,
             v1::Evidence& evidence) {
  if (!listing.ok())
    return evidence.add_missing(ValidUtf8(absl::StrCat("SASS: ", listing.status().message())));
  std::string text;
  std::set<std::string> seen;
  for (v1::KernelEvidence& kernel : *evidence.mutable_kernels()) {
    if (const auto mix = MixOfSass(*listing, kernel.symbol())) *kernel.mutable_sass() = *mix;
    if (seen.insert(kernel.symbol()).second) text += SassOf(*listing, kernel.symbol());
  }
  if (plan.settings().send_code()) evidence.set_sass(Fitting(text, "SASS", plan, evidence));
}

absl::Status Count(const Variant& variant, const Binding& binding, const v1::Plan& plan,
                   const Announce& announce) {
  Runtime& runtime = *variant.runtime;
  const auto ready = [&]() -> absl::Status {
    announce(v1::Activity::CHECKING, variant.index, 2 * LaunchesInRun(*variant.plan));
    RETURN_IF_ERROR(Ready(variant, binding, binding.fill));
    if (plan.settings().cache() == v1::Settings::WARM) {
      RETURN_IF_ERROR(runtime.Run(binding.pipeline.run));
      RETURN_IF_ERROR(Ready(variant, binding, binding.restore));
    }
    // This leaves the cache as a sample finds it.
    return runtime.Time({}, plan.settings().cache()).status();
  };
  const absl::StatusOr<v1::Counters> counters =
      runtime.backend().profiler()->Count(ready, binding.pipeline.run);
  v1::Evidence& evidence = *variant.result->mutable_evidence();
  if (counters.ok()) *evidence.mutable_counters() = *counters;
  if (!absl::IsUnavailable(counters.status())) return counters.status();
  evidence.add_missing(ValidUtf8(absl::StrCat("counters: ", counters.status().message())));
  return absl::OkStatus();
}

absl::Status Examine(const Variant& variant, const v1::Plan& plan, const Announce& announce) {
  announce(v1::Activity::CHECKING, variant.index, 0);
  ASSIGN_OR_RETURN(const Binding binding, Bind(variant));
  for (int index = 0; index < variant.plan->launches_size(); ++index) {
    v1::KernelEvidence& kernel = *variant.result->mutable_evidence()->mutable_kernels(
        static_cast<int>(variant.plan->launches(index).stage()));
    if (kernel.has_occupancy()) continue;
    if (const std::optional<double> occupancy =
            variant.runtime->backend().profiler()->Occupancy(binding.pipeline.run[index]))
      kernel.set_occupancy(*occupancy);
  }
  return plan.purpose() == v1::Plan::COUNT ? Count(variant, binding, plan, announce)
                                           : absl::OkStatus();
}

}  // namespace

void AddCode(const Variant& variant, const v1::Plan& plan) {
  const v1::ProgramImage& image = variant.program->program.image;
  v1::Evidence& evidence = *variant.result->mutable_evidence();
  std::map<int, v1::KernelEvidence> known;
  for (const int index : variant.kernels) {
    const auto [entry, fresh] = known.try_emplace(index);
    if (fresh) {
      entry->second.set_symbol(image.kernels(index).symbol());
      if (const auto mix = MixOfPtx(image.ptx(), entry->second.symbol()))
        *entry->second.mutable_ptx() = *mix;
    }
    *evidence.add_kernels() = entry->second;
  }
  evidence.set_ptx(Fitting(image.ptx(), "PTX", plan, evidence));
}

absl::Status AddPlainTimes(const Variant& variant, const Announce& announce) {
  ASSIGN_OR_RETURN(const Binding binding, Bind(variant));
  std::vector<double> events;
  std::vector<double> host;
  for (int run = 0; run < (variant.run_ns < 2e6 ? 15 : 1); ++run) {
    announce(v1::Activity::SAMPLING, variant.index, LaunchesInRun(*variant.plan));
    RETURN_IF_ERROR(Ready(variant, binding, run == 0 ? binding.fill : binding.restore));
    ASSIGN_OR_RETURN(events.emplace_back(),
                     variant.runtime->backend().Run({}, binding.pipeline.run));
    announce(v1::Activity::SAMPLING, variant.index, LaunchesInRun(*variant.plan));
    RETURN_IF_ERROR(Ready(variant, binding, binding.restore));
    const Stopwatch stopwatch;
    RETURN_IF_ERROR(variant.runtime->Run(binding.pipeline.run));
    host.push_back(stopwatch.Nanoseconds());
  }
  variant.result->mutable_evidence()->set_plain_event_ns(Median(events));
  variant.result->mutable_evidence()->set_plain_host_ns(Median(host));
  return absl::OkStatus();
}

absl::Status Profile(std::span<Variant> variants, const v1::Plan& plan, const Announce& announce) {
  std::vector<std::pair<Variant*, std::future<absl::StatusOr<std::string>>>> listings;
  for (Variant& variant : variants) {
    if (!Runnable(*variant.result)) continue;
    RuleOut(*variant.result, v1::VariantResult::SKIPPED, "it was only profiled");
    Profiler* profiler = variant.runtime->backend().profiler();
    if (profiler == nullptr) continue;
    announce(v1::Activity::BUILDING, variant.index, 0);
    AddCode(variant, plan);
    listings.emplace_back(
        &variant, profiler->Disassemble(variant.plan->program(), variant.program->program.image));
  }
  for (const auto& entry : listings) RETURN_IF_ERROR(Examine(*entry.first, plan, announce));
  for (auto& [variant, listing] : listings) {
    announce(v1::Activity::BUILDING, variant->index, 0);
    AddSass(listing.get(), plan, *variant->result->mutable_evidence());
  }
  return absl::OkStatus();
}

}  // namespace gpucmp
