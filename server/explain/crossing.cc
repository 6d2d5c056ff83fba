#include "server/explain/crossing.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/flag_kinds.h"
#include "common/status_macros.h"
#include "server/explain/flag_changes.h"

namespace gpucmp {
namespace {

constexpr uint64_t kLocalAlignment = 128;

void ReplaceAll(std::string& text, const std::string& pattern, const std::string& with) {
  RE2::GlobalReplace(&text, RE2(pattern, RE2::Latin1), with);
}

// Calls `change` on the declaration of each parameter of each kernel, with its argument.
void ChangeParameters(const v1::VariantPlan& plan, std::string& ptx,
                      absl::FunctionRef<void(std::string&, const v1::Value&)> change) {
  std::set<std::string> done;
  for (const v1::Stage& stage : plan.stages()) {
    const RE2 entry(
        absl::StrCat(R"(\.entry\s+)", RE2::QuoteMeta(stage.kernel()), R"(\s*\(([^)]*)\))"),
        RE2::Latin1);
    re2::StringPiece list;
    if (!done.insert(stage.kernel()).second || !RE2::PartialMatch(ptx, entry, &list)) continue;
    std::vector<std::string> parameters = absl::StrSplit(std::string(list), ',');
    for (int index = 0; index < stage.args_size() && index < std::ssize(parameters); ++index)
      change(parameters[index], stage.args(index).value());
    ptx.replace(list.data() - ptx.data(), list.size(), absl::StrJoin(parameters, ","));
  }
}

// Each __local argument becomes its offset in the launch's dynamic shared memory.
void PlaceLocals(v1::VariantPlan& plan) {
  for (auto* launches : {plan.mutable_setup(), plan.mutable_launches()}) {
    for (v1::LaunchPlan& launch : *launches) {
      uint64_t end = 0;
      for (int index = 0; index < launch.args_size(); ++index) {
        if (!launch.args(index).has_local_bytes()) continue;
        const uint64_t offset = (end + kLocalAlignment - 1) / kLocalAlignment * kLocalAlignment;
        end = offset + launch.args(index).local_bytes();
        launch.mutable_args(index)->set_scalar(&offset, sizeof offset);
      }
      launch.mutable_geometry()->set_dynamic_shared_bytes(end);
    }
  }
  for (v1::Stage& stage : *plan.mutable_stages()) {
    for (v1::ArgumentPlan& arg : *stage.mutable_args()) {
      if (arg.value().has_local_bytes())
        arg.mutable_value()->set_scalar(std::string(sizeof(uint64_t), '\0'));
    }
  }
}

absl::Status ToCuda(v1::VariantPlan& plan, std::string& ptx) {
  bool constants = false;
  std::vector<std::string> locals;
  ChangeParameters(plan, ptx, [&](std::string& parameter, const v1::Value& value) {
    constants |= absl::StrReplaceAll({{".const", ".global"}}, &parameter) > 0;
    if (!value.has_local_bytes()) return;
    std::string name;
    RE2::PartialMatch(parameter, RE2(R"(([\w$]+)\s*$)", RE2::Latin1), &name);
    locals.push_back(RE2::QuoteMeta(name));
  });
  if (constants) {
    // CUDA has no such pointers, and OpenCL's driver too reads them as global memory.
    ptx = absl::StrReplaceAll(ptx, {{"ld.const", "ld.global.nc"}, {".const", ".global"}});
  }
  // CUDA refuses a module with such a parameter, even in a kernel that is not launched.
  ReplaceAll(ptx, R"(\.ptr\s+\.(shared|const)\s+(\.align\s+\d+)?)", "");
  if (!locals.empty()) {
    ReplaceAll(
        ptx, R"((\.address_size\s+64))",
        absl::StrCat("\\1\n.extern .shared .align ", kLocalAlignment, " .b8 gpucmp_local[];"));
    ReplaceAll(
        ptx,
        absl::StrCat(R"(ld\.param\.[ub](32|64)\s+(%\w+),\s*\[(?:)", absl::StrJoin(locals, "|"),
                     R"()\];)"),
        R"(\0 { .reg .u\1 %gpucmp; mov.u\1 %gpucmp, gpucmp_local; add.u\1 \2, \2, %gpucmp; })");
    PlaceLocals(plan);
  }
  ReplaceAll(ptx, R"((?s)\.metadata_section\s*\{.*?end of \.metadata_section)", "");
  // OpenCL's driver passes a launch in these: 0 to 2 and 3 to 5 are offsets of groups and threads,
  // which are zero, and 6 to 8 the number of groups. Under CUDA only 3 to 5 hold the same.
  ptx = absl::StrReplaceAll(ptx, {{"%envreg0", "%envreg3"},
                                  {"%envreg1;", "%envreg4;"},
                                  {"%envreg2;", "%envreg5;"},
                                  {"%envreg6", "%nctaid.x"},
                                  {"%envreg7", "%nctaid.y"},
                                  {"%envreg8", "%nctaid.z"}});
  return absl::OkStatus();
}

absl::Status ToOpenCl(v1::VariantPlan& plan, std::string& ptx) {
  if (!plan.symbols().empty())
    return absl::UnavailableError("OpenCL cannot fill a program's variables");
  // nvcc's output holds the kernels' addresses, for their names, and so declares them beforehand.
  ReplaceAll(ptx, R"((?m)^.*\bgpucmp_answer.*$)", "");
  ReplaceAll(ptx, R"((?m)^(\.\w+\s+)?\.entry\s+[\w$]+\s*\([^)]*\)[\s\w.,]*;)", "");
  ChangeParameters(plan, ptx, [](std::string& parameter, const v1::Value& value) {
    if (value.has_buffer())
      ReplaceAll(parameter, R"(\.[ub]64\s+(\.ptr\s+(\.global\s+)?\.align\s+\d+)?)",
                 ".u64 .ptr .global .align 1 ");
  });
  std::set<uint32_t> sizes;
  for (auto* launches : {plan.mutable_setup(), plan.mutable_launches()}) {
    for (v1::LaunchPlan& launch : *launches) {
      sizes.insert(launch.geometry().dynamic_shared_bytes());
      launch.mutable_geometry()->clear_dynamic_shared_bytes();
    }
  }
  sizes.erase(0);
  // The largest for all would cost the others occupancy, and look like the runtime's fault.
  if (sizes.size() > 1) return absl::UnavailableError("its launches differ in shared_bytes");
  const uint32_t shared = sizes.empty() ? 1 : *sizes.begin();
  ReplaceAll(ptx, R"(\.extern\s+(\.shared\s[^;\[]*)\[\])", absl::StrCat("\\1[", shared, "]"));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::VariantPlan> Cross(const Subject& subject) {
  std::string ptx = subject.seen.evidence().ptx();
  if (ptx.empty()) return absl::UnavailableError("it has no PTX");
  if (subject.leaves_group_open())
    return absl::UnavailableError("OpenCL's driver chooses its groups, and does not tell them");
  const Flags limit = FlagsOf(subject, flags::kRegisterLimit);
  for (const std::string& flag :
       FlagsOf(subject, absl::StrCat("-Xptxas=.*|-cl-nv-opt.*|", flags::kOptimizationOff))) {
    if (!std::ranges::contains(limit, flag))
      return absl::UnavailableError(
          absl::StrCat(flag, " cannot be given to the other API's assembler"));
  }
  const bool to_cuda = subject.api() == v1::OPENCL;
  v1::VariantPlan plan = subject.plan;
  v1::VariantResult& outcome = *plan.mutable_outcome();
  outcome.set_api(to_cuda ? v1::CUDA : v1::OPENCL);
  outcome.mutable_name()->append(to_cuda ? " under CUDA" : " under OpenCL");
  outcome.clear_compiler();
  plan.clear_program();
  v1::ProgramSource& program = *plan.mutable_program();
  for (int index = 0; index < plan.stages_size(); ++index) {
    const std::string& symbol = subject.seen.evidence().kernels(index).symbol();
    plan.mutable_stages(index)->set_kernel(symbol);
    if (!std::ranges::contains(program.kernels(), symbol)) program.add_kernels(symbol);
  }
  for (const std::string& flag : limit)
    program.add_options(RegisterLimit(outcome.api(), ValueOf(flag)));
  RETURN_IF_ERROR(to_cuda ? ToCuda(plan, ptx) : ToOpenCl(plan, ptx));
  program.mutable_source()->set_name("its PTX");
  program.mutable_source()->set_format(v1::Source::PTX);
  program.mutable_source()->set_content(std::move(ptx));
  return plan;
}

}  // namespace gpucmp
