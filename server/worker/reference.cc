#include "server/worker/reference.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/plan.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"
#include "server/worker/difference.h"

namespace gpucmp {
namespace {

// Each side takes half of its staging memory, because they may have the same.
constexpr size_t kChunk = kStagingBytes / 2;

absl::StatusOr<std::span<const std::byte>> Fetch(const Buffer& buffer, size_t offset, size_t size,
                                                 size_t half) {
  ASSIGN_OR_RETURN(const std::span<std::byte> staging, buffer.runtime().backend().Staging());
  const std::span<std::byte> chunk = staging.subspan(half * kChunk, size);
  RETURN_IF_ERROR(buffer.contents().Download(offset, chunk));
  return chunk;
}

absl::StatusOr<Difference> Scan(const Reference::Output& baseline, const Buffer& variant,
                                double atol) {
  Difference total;
  for (size_t offset = 0; offset < variant.region().bytes; offset += kChunk) {
    const size_t size = std::min(kChunk, variant.region().bytes - offset);
    ASSIGN_OR_RETURN(const std::span<const std::byte> expected,
                     baseline.on_device ? Fetch(*baseline.on_device, offset, size, 0)
                                        : std::span(baseline.on_host).subspan(offset, size));
    ASSIGN_OR_RETURN(const std::span<const std::byte> found, Fetch(variant, offset, size, 1));
    total.Append(Compare(variant.type(), expected, found, baseline.plan.rtol(), atol));
  }
  return total;
}

// The default atol follows from all values, so where any is needed a first pass finds it.
absl::StatusOr<Difference> FindMismatches(const Reference::Output& baseline,
                                          const Buffer& variant) {
  const v1::BufferPlan& plan = baseline.plan;
  ASSIGN_OR_RETURN(const Difference first, Scan(baseline, variant, plan.atol()));
  if (first.mismatches == 0 || plan.has_atol() || variant.type().kind != Type::kFloat) return first;
  return Scan(baseline, variant, plan.rtol() * first.RootMeanSquare());
}

std::string FormatValue(Type type, Number value) {
  if (type.kind != Type::kFloat) return absl::StrFormat("%.0Lf", value);
  return absl::StrFormat("%.*Lg", type.width == 8 ? 17 : 9, value);
}

std::string Describe(const Buffer& buffer, const Difference& difference,
                     const std::string& baseline, const std::string& variant) {
  const Type type = buffer.type();
  const uint64_t element = difference.first / type.lanes;
  return absl::StrCat(
      Quote(buffer.plan().name()), " differs in ",
      FormatCount(static_cast<double>(difference.mismatches)), " of ",
      Plural(static_cast<double>(difference.values), "value"), ", first at element ",
      FormatCount(static_cast<double>(element)),
      type.lanes == 1 ? "" : absl::StrCat(" (lane ", difference.first % type.lanes, ")"), ": ",
      baseline, " has ", FormatValue(type, difference.first_baseline), " and ", variant, " ",
      FormatValue(type, difference.first_variant));
}

// Why agreeing on this output shows nothing; empty if it shows something.
std::string WhyEmpty(const v1::Output& output) {
  if (output.changed() == 0) return absl::StrCat("no kernel changed ", Quote(output.name()));
  if (2 * output.nans() > output.changed())
    return absl::StrCat(Quote(output.name()), " is mostly NaN");
  return "";
}

}  // namespace

Reference::Reference(const Variant& baseline) : result_(*baseline.result) {
  for (const v1::BufferPlan& plan : baseline.plan->buffers()) {
    if (IsOutput(plan)) outputs_.push_back({plan, baseline.pool->Take(plan), {}});
  }
}

absl::Status Reference::MoveToHost() {
  for (Output& output : outputs_) {
    if (output.on_device == nullptr) continue;
    output.on_host.resize(output.on_device->region().bytes);
    RETURN_IF_ERROR(output.on_device->contents().Download(0, output.on_host));
    output.on_device.reset();
  }
  return absl::OkStatus();
}

absl::Status Reference::Compare(const Variant& variant, v1::Comparison& comparison) const {
  std::vector<std::string> differences;
  std::vector<std::string> notes;
  bool identical = true;
  int index = 0;
  // All variants plan the same outputs, in the same order.
  for (const v1::BufferPlan& plan : variant.plan->buffers()) {
    if (!IsOutput(plan)) continue;
    const Output& expected = outputs_[index];
    const v1::Output& ours = result_.outputs(index);
    const v1::Output& theirs = variant.result->outputs(index++);
    if (plan.count() != expected.plan.count()) {
      differences.push_back(absl::StrCat(Quote(plan.name()), " has ", expected.plan.count(),
                                         " elements in ", result_.name(), " and ", plan.count(),
                                         " in ", variant.result->name()));
      continue;
    }
    const std::string note = WhyEmpty(ours);
    if (!note.empty()) notes.push_back(note);
    if (ours.digest() == theirs.digest()) continue;
    identical = false;
    ASSIGN_OR_RETURN(const Buffer* found, variant.pool->Get(plan));
    ASSIGN_OR_RETURN(const Difference difference, FindMismatches(expected, *found));
    if (difference.mismatches == 0) {
      // A few values such as FLT_MAX raise the default atol until all others pass, whatever they
      // are.
      if (note.empty() && !plan.has_atol() && difference.needed_atol > 0 &&
          100 * difference.above_atol < difference.finite) {
        notes.push_back(absl::StrCat("a few huge values in ", Quote(plan.name()),
                                     " hide the differences of the rest; set its atol"));
      }
      continue;
    }
    differences.push_back(Describe(*found, difference, result_.name(), variant.result->name()));
    if (plan.role() == v1::Buffer::OUT && found->type().width >= 4 &&
        ours.changed() != theirs.changed()) {
      absl::StrAppend(&differences.back(), "; they wrote ", FormatCount(ours.changed()), " and ",
                      Plural(theirs.changed(), "value"));
    }
  }
  comparison.set_outputs(!differences.empty()              ? v1::Comparison::DIFFERENT
                         : notes.size() == outputs_.size() ? v1::Comparison::UNCHECKED
                         : identical                       ? v1::Comparison::IDENTICAL
                                                           : v1::Comparison::CLOSE);
  comparison.set_outputs_detail(
      outputs_.empty() ? "the job has no outputs"
                       : absl::StrJoin(differences.empty() ? notes : differences, "; "));
  return absl::OkStatus();
}

}  // namespace gpucmp
