#include "server/daemon/planner/probe.h"

#include "absl/strings/str_cat.h"
#include "common/job/limits.h"
#include "common/plan.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {

absl::Status PlanProbe(const v1::Job& job, v1::Plan& plan) {
  if (!job.has_probe()) return absl::OkStatus();
  const auto refuse = [&](absl::string_view why) {
    return absl::InvalidArgumentError(absl::StrCat(Place(job.file(), 0), ": ", why));
  };
  const v1::Probe::Kind kind = job.probe().kind();
  if (kind == v1::Probe::KIND_UNSPECIFIED || !v1::Probe::Kind_IsValid(kind))
    return refuse("the probe is of no kind that this daemon knows");
  if (plan.settings().explain())
    return refuse("a probe times the API and no kernel, so there is nothing to explain; use run");
  size_t host_bytes = 0;
  for (v1::VariantPlan& variant : *plan.mutable_variants()) {
    if (!Transfers(job.probe())) break;
    if (variant.buffers_size() != 1 || variant.buffers(0).role() != v1::Buffer::IN ||
        BytesOf(variant.buffers(0)) > limits::kProbeBytes) {
      return refuse(absl::StrCat("a transfer's launch takes one buffer, an input of at most ",
                                 FormatBytes(limits::kProbeBytes)));
    }
    // Each variant has its own copy in the host's memory, which may be locked.
    host_bytes += BytesOf(variant.buffers(0));
    if (host_bytes > limits::kProbesBytes) {
      return refuse(absl::StrCat("the variants of a transfer may move at most ",
                                 FormatBytes(limits::kProbesBytes), " together"));
    }
    variant.mutable_outcome()->set_work_bytes(static_cast<double>(BytesOf(variant.buffers(0))));
  }
  *plan.mutable_probe() = job.probe();
  if (kind == v1::Probe::START) plan.mutable_settings()->set_fresh_processes(true);
  return absl::OkStatus();
}

}  // namespace gpucmp
