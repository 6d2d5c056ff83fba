#include "server/daemon/planner/flags.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/api.h"
#include "common/job/options.h"
#include "common/text.h"

namespace gpucmp {
namespace {

// Long and short names alike may have one dash or two, and a value is one plain word.
const RE2& CudaFlags() {
  static const RE2* const flags = new RE2(
      "--?(gpu-architecture|arch|device-debug|G|generate-line-info|lineinfo|dopt|Ofast-compile|Ofc|"
      "maxrregcount|ftz|prec-sqrt|prec-div|fmad|use_fast_math|extra-device-vectorization|"
      "jump-table-density|jtd|device-stack-protector|extensible-whole-program|ewp|std|"
      "builtin-move-forward|builtin-initializer-list|disable-warnings|w|restrict|"
      "device-as-default-execution-space|default-device|device-int128|device-float128|"
      "optimization-info|opt-info|(no-)?(display-error-number|err-no)|diag-(error|suppress|warn)|"
      R"(brief-diagnostics|brief-diag|no-source-include|minimal|no-cache)(=[\w+,]+)?)");
  return *flags;
}

const RE2& PtxasFlags() {
  static const RE2* const flags = new RE2(
      R"(-O\d|--?(v|verbose|opt-level|maxrregcount|def-load-cache|dlcm|def-store-cache|dscm|)"
      "force-load-cache|flcm|force-store-cache|fscm|fmad|allow-expensive-optimizations|"
      "register-usage-level|regUsageLevel|maxntid|minnctapersm|warn-on-spills|warn-spills|"
      "warn-on-local-memory-usage|warn-lmem-usage|warn-on-double-precision-use|warn-double-usage|"
      R"(warning-as-error|Werror|disable-warnings|w)(=\w+)?)");
  return *flags;
}

const RE2& OpenClFlags() {
  static const RE2* const flags = new RE2(
      "-w|-Werror|-g|-cl-(single-precision-constant|denorms-are-zero|opt-disable|strict-aliasing|"
      "fp32-correctly-rounded-divide-sqrt|uniform-work-group-size|no-subgroup-ifp|mad-enable|"
      "no-signed-zeros|unsafe-math-optimizations|finite-math-only|fast-relaxed-math|"
      R"(kernel-arg-info|nv-verbose|std=\w[\w+.]*|nv-(maxrregcount|opt-level)=\d+))");
  return *flags;
}

// Joins each flag whose value is the next word with that word.
std::vector<std::string> JoinValues(const std::vector<std::string>& words) {
  static const RE2* const takes_value = new RE2(
      "--?(Xptxas|ptxas-options|define-macro|undefine-macro|gpu-architecture|arch|dopt|std|"
      "maxrregcount|cl-nv-maxrregcount|cl-nv-opt-level)");
  std::vector<std::string> flags;
  for (size_t index = 0; index < words.size(); ++index) {
    std::string& flag = flags.emplace_back(words[index]);
    if (index + 1 == words.size()) break;
    if (flag == "-D" || flag == "-U") {
      flag += words[++index];
    } else if (RE2::FullMatch(flag, *takes_value)) {
      absl::StrAppend(&flag, "=", words[++index]);
    }
  }
  return flags;
}

bool AllowedInCuda(const std::string& flag) {
  static const RE2* const macro =
      new RE2(R"((-D|--define-macro=)\w[^\n\r\x00]*|(-U|--undefine-macro=)\w+)");
  static const RE2* const ptxas = new RE2("(?:-Xptxas|--ptxas-options)=(.+)");
  std::string list;
  if (!RE2::FullMatch(flag, *ptxas, &list))
    return RE2::FullMatch(flag, *macro) || RE2::FullMatch(flag, CudaFlags());
  const std::vector<std::string> parts =
      absl::StrSplit(list, absl::ByAnyChar(", "), absl::SkipEmpty());
  return std::ranges::all_of(
      parts, [](const std::string& part) { return RE2::FullMatch(part, PtxasFlags()); });
}

bool AllowedInOpenCl(const std::string& flag) {
  static const RE2* const macro = new RE2(R"(-D\w[^\s\v\\\x00]*|-U\w+)");
  return RE2::FullMatch(flag, *macro) || RE2::FullMatch(flag, OpenClFlags());
}

// OpenCL drivers split their options again, so the second word of a macro would become a flag.
bool MoveToDefines(const std::string& flag, v1::ProgramSource& program) {
  static const RE2* const macro = new RE2(R"(-D([A-Za-z_]\w*)=([^\n\r\x00]*))");
  std::string name;
  std::string value;
  return RE2::FullMatch(flag, *macro, &name, &value) &&
         program.mutable_defines()->insert({name, value}).second;
}

}  // namespace

absl::Status PlanFlags(v1::Api api, const std::string& options, v1::ProgramSource& program) {
  for (const std::string& flag : JoinValues(SplitOptions(options))) {
    if (api == v1::CUDA ? AllowedInCuda(flag) : AllowedInOpenCl(flag)) {
      program.add_options(flag);
    } else if (api == v1::CUDA || !MoveToDefines(flag, program)) {
      return absl::InvalidArgumentError(
          absl::StrCat("the option ", Quote(flag), " is not among those allowed for ", ApiName(api),
                       "; docs/job-file.md lists them"));
    }
  }
  return absl::OkStatus();
}

}  // namespace gpucmp
