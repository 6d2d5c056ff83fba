#include "server/worker/check.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "common/job/limits.h"
#include "common/plan.h"
#include "common/status_macros.h"
#include "common/stopwatch.h"
#include "common/text.h"
#include "common/units.h"
#include "server/worker/agreement.h"

namespace gpucmp {
namespace {

std::string DescribeOverrun(const Buffer& buffer, uint64_t first_damage) {
  const int64_t size = buffer.plan().element_bytes();
  const auto offset = static_cast<int64_t>(first_damage - buffer.WideRegion().front_bytes);
  const int64_t element = (offset < 0 ? offset - size + 1 : offset) / size;
  return absl::StrCat(
      "the kernel wrote ", offset < 0 ? "before the start" : "past the end", " of ",
      Quote(buffer.plan().name()), ", at element ", element, " of ", buffer.plan().count(),
      "; check its bounds (threads are rounded up to whole groups), or raise count");
}

// `before` is the tally after the set-up, where there is one.
void Record(const Buffer& buffer, const support::Tally& tally,
            const std::optional<support::Tally>& before, v1::VariantResult& result) {
  const v1::BufferPlan& plan = buffer.plan();
  const bool poisoned = plan.first().poison();
  const auto changed = static_cast<double>(tally.changed);
  const bool untouched = before ? before->digest == tally.digest : changed == 0;
  const auto find = [&](absl::string_view what) {
    result.add_findings(absl::StrCat(plan.place(), ": ", what));
  };
  if (tally.first_damage != support::Tally().first_damage)
    find(DescribeOverrun(buffer, tally.first_damage));
  if (plan.role() == v1::Buffer::IN && !untouched) {
    find(absl::StrCat("the kernel changed ", before ? "values" : Plural(changed, "value"),
                      " of its input ", Quote(plan.name()),
                      R"(; if it should, set role = "out", "inout" or "scratch")"));
  }
  if (plan.role() == v1::Buffer::OUT && changed == 0 && untouched) {
    find(absl::StrCat(
        !poisoned ? "the kernel changed nothing in its output "
                  : "the kernel wrote nothing to its output ",
        Quote(plan.name()),
        R"(; check args and the launch's size, or set role = "inout" if it reads it first)"));
  }
  if (!IsOutput(plan)) return;
  const uint64_t lanes = BytesOf(plan) / buffer.type().width;
  const auto values = static_cast<double>(lanes);
  if (plan.role() == v1::Buffer::OUT && poisoned && changed > 0 && 2 * changed < values) {
    result.add_notes(absl::StrCat("wrote only ", FormatCount(changed), " of the ",
                                  FormatCount(values), " values of ", Quote(plan.name()),
                                  "; threads counts work-items, and grid groups"));
  }
  v1::Output& output = *result.add_outputs();
  output.set_name(plan.name());
  output.set_digest(absl::StrCat(absl::Hex(tally.digest, absl::kZeroPad16)));
  output.set_values(values);
  output.set_changed(untouched ? 0 : changed);
  output.set_nans(buffer.type().kind == Type::kFloat ? static_cast<double>(tally.nans) : 0);
}

// One at a time, so that an endless launch is ended after its own time limit.
absl::Status RunSingly(Variant& variant, std::span<const Launch> launches, bool setup,
                       const Announce& announce) {
  const auto& plans = setup ? variant.plan->setup() : variant.plan->launches();
  std::set<uint32_t> stages;
  for (int index = 0; index < plans.size(); ++index) {
    announce(v1::Activity::CHECKING, variant.index, 1);
    const Stopwatch stopwatch;
    const absl::StatusOr<double> ns =
        variant.runtime->backend().Run({}, launches.subspan(index, 1));
    if (absl::IsInvalidArgument(ns.status())) {
      return absl::InvalidArgumentError(absl::StrCat(
          StageOf(*variant.plan, plans[index]).group_place(), ": ", ns.status().message()));
    }
    RETURN_IF_ERROR(ns.status());
    variant.longest_launch_ns = std::max(variant.longest_launch_ns, *ns);
    if (setup) continue;
    if (stages.insert(plans[index].stage()).second)
      variant.first_launches_ns += stopwatch.Nanoseconds();
    variant.run_ns += *ns;
  }
  announce(v1::Activity::CHECKING, variant.index, 0);
  return absl::OkStatus();
}

}  // namespace

absl::Status RunChecked(Variant& variant, const Announce& announce) {
  Runtime& runtime = *variant.runtime;
  announce(v1::Activity::CHECKING, variant.index, 0);
  ASSIGN_OR_RETURN(const Binding binding, Bind(variant));
  const Pipeline& pipeline = binding.pipeline;
  for (const Buffer* buffer : binding.buffers) {
    const Launch fill = runtime.FillLaunch(buffer->WideRegion());
    RETURN_IF_ERROR(runtime.Run({&fill, 1}));
  }
  RETURN_IF_ERROR(pipeline.FillSymbols(variant));
  std::vector<std::optional<support::Tally>> before(binding.buffers.size());
  if (!pipeline.setup.empty()) {
    RETURN_IF_ERROR(RunSingly(variant, pipeline.setup, /*setup=*/true, announce));
    RETURN_IF_ERROR(pipeline.FillSymbols(variant));
    for (size_t index = 0; index < before.size(); ++index) {
      ASSIGN_OR_RETURN(before[index], runtime.Inspect(binding.buffers[index]->region()));
    }
  }
  RETURN_IF_ERROR(RunSingly(variant, pipeline.run, /*setup=*/false, announce));
  for (size_t index = 0; index < before.size(); ++index) {
    const Buffer& buffer = *binding.buffers[index];
    ASSIGN_OR_RETURN(const support::Tally tally, runtime.Inspect(buffer.WideRegion()));
    Record(buffer, tally, before[index], *variant.result);
  }
  return absl::OkStatus();
}

absl::Status CheckExpected(const Variant& variant, const HostData& host) {
  for (const v1::BufferPlan& plan : variant.plan->buffers()) {
    if (!plan.has_expect()) continue;
    ASSIGN_OR_RETURN(const std::span<const std::byte> expected, host.File(plan.expect()));
    ASSIGN_OR_RETURN(const Buffer* buffer, variant.pool->Get(plan));
    ASSIGN_OR_RETURN(const Agreement agreement,
                     CompareValues(plan, {plan.expect().name(), nullptr, expected},
                                   {variant.result->name(), buffer, {}}));
    if (agreement.difference.empty()) {
      variant.result->add_notes(
          absl::StrCat("agrees with ", plan.expect().name(), " on ", Quote(plan.name()),
                       agreement.doubt.empty() ? "" : ", but ", agreement.doubt));
    } else {
      const auto output =
          std::ranges::find(variant.result->outputs(), plan.name(), &v1::Output::name);
      const bool gaps = plan.first().poison() && buffer->type().width >= 4 &&
                        output->changed() < output->values();
      variant.result->add_findings(absl::StrCat(
          plan.place(), ": ", agreement.difference,
          gaps ? "; what the kernel leaves unwritten holds poison, unless the buffer has a fill"
               : ""));
    }
  }
  return absl::OkStatus();
}

absl::Status DeliverOutputs(const Variant& variant, const Deliver& deliver) {
  for (const v1::BufferPlan& plan : variant.plan->buffers()) {
    if (!IsOutput(plan)) continue;
    ASSIGN_OR_RETURN(const Buffer* buffer, variant.pool->Get(plan));
    for (uint64_t offset = 0; offset < BytesOf(plan); offset += limits::kChunkBytes) {
      ASSIGN_OR_RETURN(
          const std::span<const std::byte> bytes,
          buffer->Fetch(offset, std::min(limits::kChunkBytes, BytesOf(plan) - offset)));
      v1::OutputChunk chunk;
      chunk.set_variant(variant.result->name());
      chunk.set_buffer(plan.name());
      if (!plan.structs()) chunk.set_type(plan.type());
      chunk.set_count(plan.count());
      chunk.set_element_bytes(plan.element_bytes());
      chunk.set_offset(offset);
      chunk.set_content(bytes.data(), bytes.size());
      deliver(std::move(chunk));
    }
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
