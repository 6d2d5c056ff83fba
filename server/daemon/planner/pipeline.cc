#include "server/daemon/planner/pipeline.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "common/job/limits.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"
#include "server/daemon/planner/arguments.h"
#include "server/daemon/planner/geometry.h"

namespace gpucmp {
namespace {

using Launches = google::protobuf::RepeatedPtrField<v1::Launch>;

class Pipeline {
 public:
  Pipeline(const v1::Variant& variant, Arguments& arguments, Scope& scope, v1::VariantPlan& plan)
      : variant_(variant), arguments_(arguments), scope_(scope), plan_(plan) {}

  absl::Status AddSymbols(const v1::Launch& launch) {
    for (const std::string& symbol : Keys(launch.symbols())) {
      const std::string& name = launch.symbols().at(symbol);
      const auto refuse = [&](const auto&... words) {
        return scope_.Error(
            launch.symbols_line(),
            absl::StrCat("symbols are filled before the first launch, so ", words...));
      };
      const auto [known, fresh] = symbols_.emplace(symbol, name);
      if (known->second != name) return refuse(Quote(symbol), " can have only one content");
      if (!fresh) continue;
      v1::ArgumentPlan& argument = *plan_.add_symbols();
      ASSIGN_OR_RETURN(argument, arguments_.Get(name, "symbols", launch.symbols_line()));
      if (const v1::Value& value = argument.value();
          value.has_buffer() &&
          plan_.buffers(static_cast<int>(value.buffer())).role() != v1::Buffer::IN)
        return refuse(Quote(name), R"( must have role = "in")");
      plan_.mutable_program()->add_symbols(symbol);
      plan_.set_symbols_place(scope_.Where(launch.symbols_line()));
    }
    return absl::OkStatus();
  }

  absl::Status Add(const Launches& launches, bool setup) {
    for (auto first = launches.begin(); first != launches.end();) {
      const auto end = std::find_if(first + 1, launches.end(), [&](const v1::Launch& next) {
        return !next.has_loop() || next.loop().variable() != first->loop().variable();
      });
      ASSIGN_OR_RETURN(const uint64_t count, CountOf(first, end));
      for (uint64_t value = 0; value < count; ++value) {
        scope_.SetVariable(first->loop().variable(), static_cast<double>(value));
        for (auto launch = first; launch != end; ++launch) {
          RETURN_IF_ERROR(AddLaunch(*launch, setup));
          RETURN_IF_ERROR(arguments_.Swap(*launch));
        }
      }
      scope_.ClearVariable();
      first = end;
    }
    return absl::OkStatus();
  }

 private:
  // How often a loop's body, or a launch outside of any, is run.
  absl::StatusOr<uint64_t> CountOf(Launches::const_iterator first, Launches::const_iterator end) {
    uint64_t count = 1;
    const int line = first->has_loop() ? first->loop().count().line() : first->kernel_line();
    for (auto launch = first; launch != end && first->has_loop(); ++launch) {
      const v1::Loop& loop = launch->loop();
      if (!IsName(loop.variable()) || IsFunction(loop.variable()) ||
          scope_.Mentions(loop.variable())) {
        return scope_.Error(line,
                            absl::StrCat(Quote(loop.variable()), " cannot name a loop's variable; ",
                                         "use a name that no parameter or function has"));
      }
      ASSIGN_OR_RETURN(const uint64_t own, scope_.Count(loop.count(), "for." + loop.variable(), 0));
      if (std::exchange(count, own) != own && launch != first) {
        return scope_.Error(loop.count().line(),
                            absl::StrCat("neighbours that loop over ", Quote(loop.variable()),
                                         " are one body, and must agree on its count"));
      }
    }
    for (auto launch = first; launch != end; ++launch) {
      launches_ += static_cast<double>(count);
      values_ += static_cast<double>(count) * launch->args_size();
    }
    if (launches_ <= limits::kLaunchesInRun && values_ <= limits::kArgumentsInRun) return count;
    return scope_.Error(line, absl::StrCat("with its loops written out, a variant has at most ",
                                           FormatCount(limits::kLaunchesInRun), " launches and ",
                                           FormatCount(limits::kArgumentsInRun), " arguments"));
  }

  absl::Status AddLaunch(const v1::Launch& launch, bool setup) {
    ASSIGN_OR_RETURN(const std::optional<v1::Geometry> geometry,
                     PlanGeometry(launch, variant_, scope_));
    if (!geometry) return absl::OkStatus();
    const auto [known, fresh] = stages_.emplace(&launch, plan_.stages_size());
    if (fresh) AddStage(launch, *geometry, setup);
    v1::LaunchPlan& planned = setup ? *plan_.add_setup() : *plan_.add_launches();
    planned.set_stage(known->second);
    *planned.mutable_geometry() = *geometry;
    for (const std::string& name : launch.args()) {
      ASSIGN_OR_RETURN(const v1::ArgumentPlan argument,
                       arguments_.Get(name, "launch.args", launch.args_line()));
      *planned.add_args() = argument.value();
      if (fresh) *plan_.mutable_stages(known->second)->add_args() = argument;
      bytes_ += argument.value().scalar().size();
    }
    if (bytes_ > limits::kWorkerMessageBytes)
      return scope_.Error(launch.args_line(),
                          "with its loops written out, the arguments are too large");
    v1::LaunchRecord& record = *plan_.mutable_outcome()->mutable_launches(known->second);
    const auto& threads = geometry->threads();
    record.set_count(record.count() + 1);
    record.set_threads(record.threads() +
                       std::accumulate(threads.begin(), threads.end(), 1.0, std::multiplies()));
    record.set_requested_threads(record.requested_threads() + geometry->requested_threads());
    return absl::OkStatus();
  }

  void AddStage(const v1::Launch& launch, const v1::Geometry& geometry, bool setup) {
    if (!std::ranges::contains(plan_.program().kernels(), launch.kernel()))
      plan_.mutable_program()->add_kernels(launch.kernel());
    v1::Stage& stage = *plan_.add_stages();
    stage.set_kernel(launch.kernel());
    *stage.mutable_group() = geometry.group();
    stage.set_kernel_place(scope_.Where(launch.kernel_line()));
    stage.set_args_place(
        scope_.Where(launch.args_line() != 0 ? launch.args_line() : launch.kernel_line()));
    stage.set_group_place(
        scope_.Where(launch.group().empty() ? launch.kernel_line() : launch.group(0).line()));
    v1::LaunchRecord& record = *plan_.mutable_outcome()->add_launches();
    record.set_kernel(launch.kernel());
    *record.mutable_geometry() = geometry;
    record.set_setup(setup);
  }

  const v1::Variant& variant_;
  Arguments& arguments_;
  Scope& scope_;
  v1::VariantPlan& plan_;
  std::map<const v1::Launch*, int> stages_;
  std::map<std::string, std::string> symbols_;
  // So far, with loops written out.
  double launches_ = 0;
  double values_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

absl::Status PlanPipeline(const v1::Job& job, const v1::Variant& variant, Scope& scope,
                          v1::VariantPlan& plan) {
  ASSIGN_OR_RETURN(Arguments arguments, Arguments::Plan(job, variant, scope, plan));
  Pipeline pipeline(variant, arguments, scope, plan);
  for (const Launches* launches : {&variant.setup(), &variant.launches()}) {
    for (const v1::Launch& launch : *launches) {
      if (variant.api() == v1::CUDA) RETURN_IF_ERROR(pipeline.AddSymbols(launch));
    }
  }
  RETURN_IF_ERROR(pipeline.Add(variant.setup(), /*setup=*/true));
  RETURN_IF_ERROR(pipeline.Add(variant.launches(), /*setup=*/false));
  arguments.Finish();
  if (!plan.launches().empty()) return absl::OkStatus();
  return scope.Error(
      variant.line(),
      absl::StrCat("variant ", Quote(variant.name()), " launches nothing; ",
                   variant.launches().empty() ? "add [launch] with kernel, args, threads and group"
                                              : "its loops are empty"));
}

}  // namespace gpucmp
