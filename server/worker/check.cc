#include "server/worker/check.h"

#include "absl/strings/str_cat.h"
#include "common/plan.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

std::string DescribeOverrun(const Buffer& buffer, uint64_t first_damage) {
  const int64_t size = buffer.type().size();
  const auto offset = static_cast<int64_t>(first_damage - buffer.WideRegion().front_bytes);
  const int64_t element = (offset < 0 ? offset - size + 1 : offset) / size;
  return absl::StrCat(
      "the kernel wrote ", offset < 0 ? "before the start" : "past the end", " of ",
      Quote(buffer.plan().name()), ", at element ", element, " of ", buffer.plan().count(),
      "; check its bounds (threads are rounded up to whole groups), or raise count");
}

void Record(const Buffer& buffer, const support::Tally& tally, v1::VariantResult& result) {
  const v1::BufferPlan& plan = buffer.plan();
  const auto changed = static_cast<double>(tally.changed);
  const auto find = [&](absl::string_view what) {
    result.add_findings(absl::StrCat(plan.place(), ": ", what));
  };
  if (tally.first_damage != support::Tally().first_damage)
    find(DescribeOverrun(buffer, tally.first_damage));
  if (plan.role() == v1::Buffer::IN && changed > 0) {
    find(absl::StrCat("the kernel changed ", Plural(changed, "value"), " of its input ",
                      Quote(plan.name()),
                      R"(; if it should, set role = "out", "inout" or "scratch")"));
  }
  if (plan.role() == v1::Buffer::OUT && changed == 0) {
    find(absl::StrCat(
        plan.has_fill_bits() ? "the kernel changed nothing in its output "
                             : "the kernel wrote nothing to its output ",
        Quote(plan.name()),
        R"(; check args and the launch's size, or set role = "inout" if it reads it first)"));
  }
  if (!IsOutput(plan)) return;
  const auto values = static_cast<double>(plan.count() * buffer.type().lanes);
  if (plan.role() == v1::Buffer::OUT && !plan.has_fill_bits() && changed > 0 &&
      2 * changed < values) {
    result.add_notes(absl::StrCat("wrote only ", FormatCount(changed), " of the ",
                                  FormatCount(values), " values of ", Quote(plan.name()),
                                  "; threads counts work-items, and grid groups"));
  }
  v1::Output& output = *result.add_outputs();
  output.set_name(plan.name());
  output.set_digest(absl::StrCat(absl::Hex(tally.digest, absl::kZeroPad16)));
  output.set_values(values);
  output.set_changed(changed);
  output.set_nans(buffer.type().kind == Type::kFloat ? static_cast<double>(tally.nans) : 0);
}

}  // namespace

absl::Status RunChecked(Variant& variant, const Announce& announce) {
  Runtime& runtime = *variant.runtime;
  announce(v1::Activity::CHECKING, variant.index, 0);
  ASSIGN_OR_RETURN(const Binding binding, Bind(variant));
  for (const Buffer* buffer : binding.buffers) {
    const Launch fill = runtime.FillLaunch(buffer->WideRegion());
    RETURN_IF_ERROR(runtime.Run({&fill, 1}));
  }
  // One at a time, so that an endless launch is ended after its own time limit.
  for (const Launch& launch : binding.run) {
    announce(v1::Activity::CHECKING, variant.index, 1);
    const Stopwatch stopwatch;
    ASSIGN_OR_RETURN(const double ns, runtime.backend().Run({}, {&launch, 1}));
    variant.checked_run_ns += stopwatch.Nanoseconds();
    variant.longest_launch_ns = std::max(variant.longest_launch_ns, ns);
    variant.run_ns += ns;
  }
  announce(v1::Activity::CHECKING, variant.index, 0);
  for (const Buffer* buffer : binding.buffers) {
    ASSIGN_OR_RETURN(const support::Tally tally, runtime.Inspect(buffer->WideRegion()));
    Record(*buffer, tally, *variant.result);
  }
  return absl::OkStatus();
}

absl::Status CheckRepeats(const Variant& variant, const Binding& binding) {
  int index = 0;
  for (const Buffer* buffer : binding.buffers) {
    if (!IsOutput(buffer->plan())) continue;
    ASSIGN_OR_RETURN(const support::Tally tally, variant.runtime->Inspect(buffer->region()));
    const v1::Output& first = variant.result->outputs(index++);
    const auto changed = static_cast<double>(tally.changed);
    if (2 * changed >= first.changed()) continue;
    variant.result->add_findings(absl::StrCat(
        buffer->plan().place(), ": the first run wrote ", Plural(first.changed(), "value"), " of ",
        Quote(first.name()), " and later runs ", FormatCount(changed),
        "; keep what must be reset in a scratch buffer, not in a __device__ variable"));
  }
  return absl::OkStatus();
}

}  // namespace gpucmp
