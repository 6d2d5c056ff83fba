#include "server/daemon/planner/planner.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/api.h"
#include "common/job/expression.h"
#include "common/job/limits.h"
#include "common/job/scope.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"
#include "server/daemon/planner/fit.h"
#include "server/daemon/planner/pipeline.h"
#include "server/daemon/planner/probe.h"
#include "server/daemon/planner/program.h"
#include "server/daemon/planner/size.h"

namespace gpucmp {
namespace {

using Params = std::map<std::string, v1::Expression>;

std::map<std::string, double> DeviceConstants(const v1::Device& device) {
  return {{"compute_units", device.compute_units()},
          {"device_memory", device.memory_bytes()},
          {"l2_bytes", device.l2_bytes()}};
}

absl::StatusOr<v1::Settings> WithDefaults(v1::Settings settings, const v1::Job& job,
                                          const v1::Device& device) {
  for (const double seconds :
       {settings.timeout_s(), settings.max_time_s(), settings.build_timeout_s()}) {
    if (!(seconds >= 0 && seconds <= 86400)) {
      return absl::InvalidArgumentError(
          "--timeout, --build-timeout and --max-time must be positive, and a day at most");
    }
  }
  if (settings.timeout_s() == 0) settings.set_timeout_s(10);
  // The host's clock scatters too much for a probe to become as precise as a kernel.
  if (settings.max_time_s() == 0)
    settings.set_max_time_s(job.has_probe() && job.probe().kind() != v1::Probe::BUILD ? 0.2 : 2);
  if (settings.build_timeout_s() == 0) settings.set_build_timeout_s(60);
  // A CPU's last-level cache can be hundreds of megabytes, and is shared with other programs.
  const bool warm = settings.cache() == v1::Settings::WARM || device.kind() == v1::Device::CPU;
  settings.set_cache(warm ? v1::Settings::WARM : v1::Settings::COLD);
  return settings;
}

absl::StatusOr<Scope> MakeScope(const v1::Job& job, const Params& params,
                                const v1::Device& device) {
  const std::map<std::string, double> constants = DeviceConstants(device);
  Scope scope(job.file(), params, constants);
  for (const auto& [name, expression] : params) {
    if (!IsName(name) || IsFunction(name) || constants.contains(name)) {
      return scope.Error(expression.line(),
                         absl::StrCat(Quote(name),
                                      " cannot name a parameter; use letters, digits and _, "
                                      "and no name that expressions already have"));
    }
  }
  return scope;
}

absl::StatusOr<Params> ApplySet(const v1::Job& job, const std::map<std::string, std::string>& set) {
  Params params(job.params().begin(), job.params().end());
  const Scope written(job.file(), params, {});
  for (const auto& [name, text] : set) {
    if (!params.contains(name)) {
      return absl::InvalidArgumentError(absl::StrCat(Place(job.file(), 0), " has no parameter ",
                                                     Quote(name), " to set",
                                                     Suggest(name, Keys(params))));
    }
    if (std::ranges::all_of(job.variants(), [&key = name](const v1::Variant& variant) {
          return variant.params().contains(key);
        })) {
      return absl::InvalidArgumentError(
          absl::StrCat("every variant has its own ", Quote(name),
                       ", so setting it does nothing; change it in their params"));
    }
    // A 2 in the place of the job's 2.0 must not make a define divide as an integer.
    const bool demotes = written.IsReal(job.params().at(name).text()) && !written.IsReal(text);
    params[name].set_text(demotes ? absl::StrCat("(", text, ") * 1.0") : text);
    params[name].set_line(Scope::kCommandLine);
  }
  return params;
}

absl::StatusOr<double> WorkAmount(Scope& scope, const v1::Expression& amount,
                                  absl::string_view what) {
  if (amount.text().empty()) return 0;
  ASSIGN_OR_RETURN(const Number value, scope.Value(amount, what));
  if (value < 0) return scope.Error(amount.line(), absl::StrCat(what, " must not be negative"));
  return static_cast<double>(value);
}

absl::Status DescribeOutcome(const v1::Job& job, const v1::Variant& variant,
                             const v1::Device& device, Scope& scope, v1::VariantPlan& plan) {
  v1::VariantResult& outcome = *plan.mutable_outcome();
  outcome.set_name(variant.name());
  outcome.set_api(variant.api());
  outcome.set_compiler(SupportFor(device, variant.api()).compiler());
  *outcome.mutable_defines() = plan.program().defines();
  const v1::Work& work = job.work();
  using Outcome = v1::VariantResult;
  for (const auto& [amount, what, set] :
       {std::tuple{&work.bytes(), "work.bytes", &Outcome::set_work_bytes},
        {&work.flops(), "work.flops", &Outcome::set_work_flops},
        {&work.operations(), "work.operations", &Outcome::set_work_operations},
        {&work.steps(), "work.steps", &Outcome::set_work_steps}}) {
    ASSIGN_OR_RETURN(const double value, WorkAmount(scope, *amount, what));
    (outcome.*set)(value);
  }
  return absl::OkStatus();
}

bool Mentions(const v1::Variant& variant, const std::string& name) {
  const RE2 word(absl::StrCat("\\b", name, "\\b"), RE2::Latin1);
  const auto mentions = [&](const v1::Source& file) {
    return RE2::PartialMatch(file.content(), word);
  };
  return mentions(variant.source()) || std::ranges::any_of(variant.headers().files(), mentions);
}

// An override that has no effect would leave two variants alike, and they would be called the same.
absl::Status NoteOverrides(const v1::Job& job, const v1::Variant& variant, Scope& scope,
                           v1::VariantResult& outcome) {
  for (const std::string& name : Keys(variant.params())) {
    if (!scope.Used(name)) {
      return scope.Error(
          variant.params().at(name).line(),
          absl::StrCat("nothing uses the parameter ", Quote(name),
                       job.params().contains(name) ? "; to reach the source, name it in [defines]"
                                                   : Suggest(name, Keys(job.params()))));
    }
    outcome.add_notes(absl::StrCat("has ", name, "=", FormatParameter(scope.Param(name).value())));
  }
  std::vector<std::string> unused;
  for (const std::string& name : Keys(variant.defines())) {
    const bool shared = std::ranges::all_of(job.variants(), [&](const v1::Variant& other) {
      return other.defines().contains(name) &&
             other.defines().at(name).text() == variant.defines().at(name).text();
    });
    if (!shared && !Mentions(variant, name)) unused.push_back(name);
  }
  if (!unused.empty())
    outcome.add_notes("has defines for a source that never mentions " +
                      absl::StrJoin(unused, ", "));
  return absl::OkStatus();
}

absl::StatusOr<v1::VariantPlan> PlanVariant(const v1::Job& job, const v1::Variant& variant,
                                            Params params, const v1::Plan& whole) {
  const v1::Device& device = whole.device();
  for (const auto& [name, expression] : variant.params()) params[name] = expression;
  ASSIGN_OR_RETURN(Scope scope, MakeScope(job, params, device));
  v1::VariantPlan plan;
  RETURN_IF_ERROR(PlanProgram(variant, device, scope, plan));
  if (whole.settings().list_kernels()) {
    for (const v1::Launch& launch : variant.launches())
      plan.mutable_program()->add_kernels(launch.kernel());
  } else {
    RETURN_IF_ERROR(PlanPipeline(job, variant, scope, plan));
  }
  RETURN_IF_ERROR(DescribeOutcome(job, variant, device, scope, plan));
  RETURN_IF_ERROR(NoteOverrides(job, variant, scope, *plan.mutable_outcome()));
  return plan;
}

}  // namespace

absl::StatusOr<v1::Plan> PlanJob(const v1::Job& job, const std::map<std::string, std::string>& set,
                                 const v1::Settings& settings, const v1::Device& device,
                                 uint64_t memory_cap_bytes) {
  RETURN_IF_ERROR(CheckSize(job));
  v1::Plan plan;
  plan.set_memory_cap_bytes(std::min(memory_cap_bytes, device.memory_bytes()));
  *plan.mutable_device() = device;
  ASSIGN_OR_RETURN(*plan.mutable_settings(), WithDefaults(settings, job, device));
  ASSIGN_OR_RETURN(const Params params, ApplySet(job, set));
  ASSIGN_OR_RETURN(Scope scope, MakeScope(job, params, device));
  for (const auto& entry : params) {
    ASSIGN_OR_RETURN((*plan.mutable_params())[entry.first], scope.Param(entry.first));
  }
  std::set<std::string> names;
  for (const v1::Variant& variant : job.variants()) {
    if (variant.name().empty() || !names.insert(variant.name()).second) {
      return scope.Error(variant.line(), "each variant needs a name of its own");
    }
    if (variant.api() != v1::CUDA && variant.api() != v1::OPENCL) {
      return scope.Error(variant.line(),
                         absl::StrCat("variant ", Quote(variant.name()), " names no API"));
    }
    ASSIGN_OR_RETURN(v1::VariantPlan planned, PlanVariant(job, variant, params, plan));
    *plan.add_variants() = std::move(planned);
    if (plan.ByteSizeLong() > limits::kWorkerMessageBytes - 64) {
      return scope.Error(variant.line(),
                         absl::StrCat("with its launches written out, a job takes at most ",
                                      FormatBytes(limits::kWorkerMessageBytes)));
    }
  }
  if (settings.list_kernels()) return plan;
  RETURN_IF_ERROR(PlanProbe(job, plan));
  RuleOutMisfits(plan);
  return plan;
}

}  // namespace gpucmp
