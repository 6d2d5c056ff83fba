#include "server/daemon/device/fresh_starts.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "common/stats/starts.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

absl::StatusOr<v1::Start> TimeOne(const v1::Plan& whole, int index, const std::string& compiler,
                                  bool cached, RunFresh run) {
  v1::Plan plan;
  *plan.mutable_device() = whole.device();
  *plan.mutable_settings() = whole.settings();
  plan.mutable_settings()->clear_send_outputs();
  plan.mutable_settings()->clear_explain();
  plan.set_memory_cap_bytes(whole.memory_cap_bytes());
  plan.set_cached_start(cached);
  (*plan.add_variants() = whole.variants(index)).mutable_outcome()->set_compiler(compiler);
  ASSIGN_OR_RETURN(const v1::Result result, run(plan));
  if (result.variants(0).starts().empty()) return absl::AbortedError(result.variants(0).message());
  v1::Start start = result.variants(0).starts(0);
  start.set_cached(cached);
  return start;
}

}  // namespace

absl::Status AddFreshStarts(const v1::Plan& plan, RunFresh run, const Caller& caller,
                            v1::Result& result) {
  const bool probe = plan.probe().kind() == v1::Probe::START;
  const int turns = 2 * (probe ? kStartsOfProbe : kStartsOfEachKind);
  std::set<int> failed;
  // Variants and kinds of start alternate, so that drift hits them alike.
  for (int turn = 0; turn < turns; ++turn) {
    for (int index = 0; index < result.variants_size(); ++index) {
      v1::VariantResult& variant = *result.mutable_variants(index);
      if (!GetsStarts(variant) || failed.contains(index)) continue;
      caller.progress(absl::StrCat("starting ", variant.name(), " afresh, ", turn + 1, " of ",
                                   turns));
      const absl::StatusOr<v1::Start> start =
          TimeOne(plan, index, variant.compiler(), /*cached=*/turn % 2 == 1, run);
      if (absl::IsCancelled(start.status())) return start.status();
      if (start.ok()) {
        *variant.add_starts() = *start;
        continue;
      }
      failed.insert(index);
      variant.clear_starts();
      variant.add_notes("could not be timed in a fresh process: " +
                        Shorten(start.status().message(), 2000));
    }
  }
  (probe ? SampleStarts : SetBreakEven)(result);
  return absl::OkStatus();
}

}  // namespace gpucmp
