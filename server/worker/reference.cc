#include "server/worker/reference.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/plan.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"
#include "server/worker/agreement.h"

namespace gpucmp {
namespace {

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
    if (plan.element_bytes() != expected.plan.element_bytes() ||
        !std::ranges::equal(plan.fields(), expected.plan.fields(), {}, &v1::FieldPlan::values,
                            &v1::FieldPlan::values)) {
      differences.push_back(
          absl::StrCat("the structs of ", Quote(plan.name()), " are laid out differently"));
      continue;
    }
    if (plan.count() != expected.plan.count() && !plan.sum()) {
      differences.push_back(absl::StrCat(Quote(plan.name()), " has ", expected.plan.count(),
                                         " elements in ", result_.name(), " and ", plan.count(),
                                         " in ", variant.result->name()));
      continue;
    }
    const std::string note = WhyEmpty(ours);
    if (!note.empty()) notes.push_back(note);
    const bool same = ours.digest() == theirs.digest();
    // One NaN spoils a sum.
    if (same && !(plan.sum() && ours.nans() > 0)) continue;
    identical &= same;
    ASSIGN_OR_RETURN(const Buffer* found, variant.pool->Get(plan));
    ASSIGN_OR_RETURN(
        const Agreement agreement,
        CompareValues(expected.plan, {result_.name(), expected.on_device.get(), expected.on_host},
                      {variant.result->name(), found, {}}));
    if (agreement.difference.empty()) {
      if (note.empty() && !agreement.doubt.empty()) notes.push_back(agreement.doubt);
      continue;
    }
    differences.push_back(agreement.difference);
    if (plan.first().poison() && found->type().width >= 4 && ours.changed() != theirs.changed()) {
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
