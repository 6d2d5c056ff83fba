#include "server/daemon/planner/arguments.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "common/plan.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "server/daemon/planner/buffer.h"
#include "server/daemon/planner/value.h"

namespace gpucmp {
namespace {

std::set<std::string> NamesUsed(const v1::Variant& variant) {
  std::set<std::string> names;
  for (const auto* launches : {&variant.setup(), &variant.launches()}) {
    for (const v1::Launch& launch : *launches) {
      names.insert(launch.args().begin(), launch.args().end());
      names.insert(launch.swap().begin(), launch.swap().end());
      if (variant.api() != v1::CUDA) continue;
      for (const auto& entry : launch.symbols()) names.insert(entry.second);
    }
  }
  return names;
}

std::set<std::string> LoopVariables(const v1::Job& job) {
  std::set<std::string> names;
  for (const v1::Variant& variant : job.variants()) {
    for (const auto* launches : {&variant.setup(), &variant.launches()}) {
      for (const v1::Launch& launch : *launches) {
        if (launch.has_loop()) names.insert(launch.loop().variable());
      }
    }
  }
  return names;
}

}  // namespace

absl::StatusOr<Arguments> Arguments::Plan(const v1::Job& job, const v1::Variant& variant,
                                          Scope& scope, v1::VariantPlan& plan) {
  Arguments arguments(variant.api(), scope, plan);
  const std::set<std::string> used = NamesUsed(variant);
  const std::set<std::string> variables = LoopVariables(job);
  for (const v1::Data& data : job.data()) {
    Entry& entry = arguments.entries_[data.name()];
    if (std::exchange(entry.data, &data) != nullptr)
      return scope.Error(data.line(), absl::StrCat(Quote(data.name()), " is in [data] twice"));
    if (data.has_buffer()) {
      ASSIGN_OR_RETURN(v1::BufferPlan buffer, PlanBuffer(data, scope));
      if (!IsOutput(buffer) && !used.contains(data.name())) continue;
      entry.value.set_buffer(entry.first = plan.buffers_size());
      *plan.add_buffers() = std::move(buffer);
    } else if (std::ranges::none_of(variables, std::bind_front(ValueUses, std::cref(data)))) {
      ASSIGN_OR_RETURN(entry.value, PlanValue(data, variant.api(), scope));
    }
  }
  return arguments;
}

absl::StatusOr<Arguments::Entry*> Arguments::Find(const std::string& name, const char* key,
                                                  int line) {
  if (const auto found = entries_.find(name); found != entries_.end()) return &found->second;
  return scope_->Error(line, absl::StrCat(key, " names ", Quote(name), ", which is not in [data]",
                                          Suggest(name, Keys(entries_))));
}

absl::StatusOr<v1::ArgumentPlan> Arguments::Get(const std::string& name, const char* key,
                                                int line) {
  ASSIGN_OR_RETURN(const Entry* entry, Find(name, key, line));
  if (entry->data->has_local() && api_ == v1::CUDA) {
    return scope_->Error(
        line, absl::StrCat(Quote(name), " is OpenCL's local memory; give CUDA args ",
                           "without it, and shared_bytes for an extern __shared__ array"));
  }
  v1::ArgumentPlan argument;
  argument.set_name(name);
  if (entry->data->fields().empty()) argument.set_type(entry->data->type());
  for (const v1::Field& field : entry->data->fields()) argument.add_field_types(field.type());
  ASSIGN_OR_RETURN(*argument.mutable_value(), entry->value.kind_case() == v1::Value::KIND_NOT_SET
                                                  ? PlanValue(*entry->data, api_, *scope_)
                                                  : entry->value);
  return argument;
}

absl::Status Arguments::Swap(const v1::Launch& launch) {
  if (launch.swap().empty()) return absl::OkStatus();
  const auto refuse = [&](absl::string_view why) { return scope_->Error(launch.swap_line(), why); };
  if (launch.swap_size() != 2) return refuse(R"(swap takes two buffers, as in ["a", "b"])");
  ASSIGN_OR_RETURN(Entry * a, Find(launch.swap(0), "swap", launch.swap_line()));
  ASSIGN_OR_RETURN(Entry * b, Find(launch.swap(1), "swap", launch.swap_line()));
  if (a == b || !a->value.has_buffer() || !b->value.has_buffer())
    return refuse("swap takes two different buffers");
  v1::BufferPlan& one = *plan_->mutable_buffers(a->first);
  v1::BufferPlan& other = *plan_->mutable_buffers(b->first);
  if (one.count() != other.count() || one.element_bytes() != other.element_bytes() ||
      ParseType(one.type()) != ParseType(other.type()) || one.fields_size() != other.fields_size())
    return refuse("swap takes buffers of the same type and count");
  if ((one.role() == v1::Buffer::IN) != (other.role() == v1::Buffer::IN)) {
    return refuse(
        absl::StrCat("after a swap, ", Quote((one.role() == v1::Buffer::IN ? one : other).name()),
                     R"( holds what a kernel wrote; set its role to "inout" or "scratch")"));
  }
  for (v1::BufferPlan* buffer : {&one, &other})
    buffer->mutable_first()->set_restore(buffer->role() != v1::Buffer::IN);
  a->value.Swap(&b->value);
  return absl::OkStatus();
}

void Arguments::Finish() {
  const auto before = plan_->buffers();
  std::vector<uint32_t> last(before.size());
  for (const auto& [name, entry] : entries_) {
    if (!entry.value.has_buffer()) continue;
    last[entry.value.buffer()] = entry.first;
    *plan_->mutable_buffers(entry.first)->mutable_first() =
        before[static_cast<int>(entry.value.buffer())].first();
  }
  const auto rename = [&](v1::Value& value) {
    if (value.has_buffer()) value.set_buffer(last[value.buffer()]);
  };
  for (auto* launches : {plan_->mutable_setup(), plan_->mutable_launches()}) {
    for (v1::LaunchPlan& launch : *launches) std::ranges::for_each(*launch.mutable_args(), rename);
  }
  for (v1::ArgumentPlan& symbol : *plan_->mutable_symbols()) rename(*symbol.mutable_value());
}

}  // namespace gpucmp
