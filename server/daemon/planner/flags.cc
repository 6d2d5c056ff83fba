#include "server/daemon/planner/flags.h"

#include <re2/re2.h>

#include <algorithm>
#include <list>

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
      "--?(generate-line-info|lineinfo|dopt|Ofast-compile|Ofc|"
      "maxrregcount|ftz|prec-sqrt|prec-div|fmad|use_fast_math|extra-device-vectorization|"
      "jump-table-density|jtd|device-stack-protector|extensible-whole-program|ewp|std|"
      "builtin-move-forward|builtin-initializer-list|restrict|"
      "device-as-default-execution-space|default-device|device-int128|device-float128|"
      "optimization-info|opt-info|(no-)?(display-error-number|err-no)|diag-(error|suppress|warn)|"
      R"(brief-diagnostics|brief-diag|no-source-include|minimal|no-cache|)"
      R"(expt-relaxed-constexpr|(expt-)?extended-lambda|ftemplate-depth|no-exceptions|noeh|)"
      R"(keep-device-functions|split-compile)(=[\w+,]+)?)");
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
      "-Werror|-g|-cl-(single-precision-constant|denorms-are-zero|opt-disable|strict-aliasing|"
      "fp32-correctly-rounded-divide-sqrt|uniform-work-group-size|no-subgroup-ifp|mad-enable|"
      "no-signed-zeros|unsafe-math-optimizations|finite-math-only|fast-relaxed-math|"
      R"(kernel-arg-info|nv-verbose|std=\w[\w+.]*|nv-(maxrregcount|opt-level)=\d+))");
  return *flags;
}

// Those for the host's compiler and linker, for nvcc's own files, and for messages. Hiding warnings
// would hide a source that overrides the job's defines. nvcc's -O and -g are the host's.
const RE2& UnusedCudaFlags() {
  static const RE2* const flags = new RE2(
      R"((\S*/)?nvcc(\.exe)?|[^-@].*\.(?i:cu|c|cc|cpp|cxx|o|a|so)|-O\w?|-[gt]\d+|-[lL].*|)"
      R"(-W(l,.*|[\w=+-]+)|-f(PIC|pic|openmp)|-m(arch|tune)=.*|)"
      "--?(g|debug|pg|profile|c|compile|cubin|ptx|fatbin|link|lib|shared|run|m64|pthread|v|verbose|"
      "keep|save-temps|MM?D|MP|w|disable-warnings|res-usage|resource-usage|src-in-ptx|"
      "source-in-ptx|forward-unknown[a-z-]*|allow-unsupported-compiler|use-local-env|no-compress|"
      "W[a-z-]+|(m|machine)=64|x=cu|(rdc|relocatable-device-code)=false|"
      R"(Xcudafe=(--(diag_\w+=\w+|display_error_number)[ ,]?)+|)"
      "(O|optimize|o|output-file|odir|output-directory|library|library-path|ccbin|compiler-bindir|"
      "cudart|cudadevrt|keep-dir|M[FT]|t|threads|default-stream|Werror|compress-mode|"
      "X(linker|nvlink|fatbin|compiler)|(linker|compiler)-options)=.*)");
  return *flags;
}

// The host's compiler also preprocesses device code, and nvcc follows its choice of types.
bool ReachesDeviceCode(const std::string& flag) {
  static const RE2* const harmless = new RE2(
      R"(-O[0-3sg]?|-g\w*|-w|-W(l|a|[\w=+-]{2,})|--?(rpath|as-needed).*|-p(g|ipe|thread)|-r?dynamic|-[lL].*|-m(64|arch=.*|tune=.*|avx\w*|sse[\w.]*|fma)|)"
      R"(-f(no-)?(PIC|pic|PIE|pie|openmp|strict-aliasing|omit-frame-pointer|unroll-loops|stack-protector[\w-]*|visibility[\w=-]*)|)"
      R"([-/](W\d|wd\d+|nologo|EHsc|M[DT]d?|O[d12x]|Z[i7]|FS|openmp|bigobj))");
  std::string list;
  if (!RE2::FullMatch(flag, "--?(?:Xcompiler|compiler-options)=(.*)", &list))
    return RE2::FullMatch(flag, "-(lto|ltoir|ldir.*|libdevice.*)");
  const std::vector<std::string> parts =
      absl::StrSplit(list, absl::ByAnyChar(", "), absl::SkipEmpty());
  return !std::ranges::all_of(
      parts, [](const std::string& part) { return RE2::FullMatch(part, *harmless); });
}

// Joins each flag whose value is the next word with that word.
std::vector<std::string> JoinValues(const std::vector<std::string>& words, v1::Api api) {
  static const RE2* const cuda = new RE2(
      "--?(X[a-z]+|[a-z]+-options|(un)?define-macro|gpu-architecture|arch|gpu-code|code|gencode|"
      "generate-code|dopt|std|maxrregcount|ftz|prec-sqrt|prec-div|fmad|Ofast-compile|Ofc|"
      "jump-table-density|jtd|device-stack-protector|optimization-info|opt-info|ftemplate-depth|"
      "diag-[a-z]+|split-compile|m|machine|x|rdc|relocatable-device-code|O|optimize|o|output-file|"
      "odir|output-directory|l|L|library|library-path|ccbin|compiler-bindir|cudart|cudadevrt|"
      "keep-dir|M[FT]|t|threads|default-stream|Werror)");
  static const RE2* const opencl = new RE2("-cl-nv-(maxrregcount|opt-level)");
  std::vector<std::string> flags;
  for (size_t index = 0; index < words.size(); ++index) {
    std::string& flag = flags.emplace_back(words[index]);
    if (index + 1 == words.size()) break;
    const std::string& next = words[index + 1];
    if (flag == "-D" || flag == "-U" || (flag == "-G" && next == "0")) {
      flag += words[++index];
    } else if (RE2::FullMatch(flag, api == v1::CUDA ? *cuda : *opencl) &&
               (!next.starts_with('-') || RE2::FullMatch(flag, "--?(X.*|.*-options)"))) {
      absl::StrAppend(&flag, "=", words[++index]);
    }
  }
  return flags;
}

// One spelling for flags that gpucmp itself has to find again.
std::string Respell(std::string flag) {
  static const auto* const spellings = new std::list<std::pair<RE2, const char*>>([] {
    std::list<std::pair<RE2, const char*>> all;
    for (const auto& [from, to] :
         {std::pair{"^(--?define-macro|-D)=", "-D"},
          {"^(--?undefine-macro|-U)=", "-U"},
          // Before CUDA 4, -G took the device code's level of optimisation.
          {"^--?(G|device-debug)(=?0)?$", "-G"},
          {"^--?(gpu-architecture|arch)=", "-arch="},
          {"^--?(gpu-code|code)=", "-code="},
          {"^--?(generate-code|gencode)=", "-gencode="},
          {"^--?(ptxas-options|Xptxas)=", "-Xptxas="},
          {"^--?maxrregcount=", "-maxrregcount="}})
      all.emplace_back(from, to);
    return all;
  }());
  for (const auto& [from, to] : *spellings) RE2::Replace(&flag, from, to);
  return flag;
}

// Drivers split their options again, and nvcc hands them to a shell. So a macro with more than a
// plain word stands in the text instead.
bool AddMacros(const std::string& flag, v1::Api api, v1::ProgramSource& program) {
  static const RE2* const plain = new RE2(R"(-D\w+(=[\w.+-]*)?|-U\w+)");
  static const RE2* const list = new RE2(R"(-D\w+(=[\w.+-]*)?(,[A-Za-z_]\w*(=[\w.+-]*)?)+)");
  static const RE2* const macro = new RE2(R"(-D([A-Za-z_]\w*(?:\([\w, .]*\))?)=([^\n\r\x00]*))");
  if (api != v1::CUDA && flag.starts_with("-U")) return false;
  if (RE2::FullMatch(flag, *plain) || (api == v1::CUDA && RE2::FullMatch(flag, *list))) {
    for (const absl::string_view one : absl::StrSplit(flag.substr(2), ','))
      program.add_options(absl::StrCat(flag.substr(0, 2), one));
    return true;
  }
  std::string name;
  std::string value;
  return RE2::FullMatch(flag, *macro, &name, &value) &&
         program.mutable_defines()->insert({name, value}).first->second == value;
}

bool AddPtxasFlags(const std::string& flag, v1::ProgramSource& program) {
  if (!flag.starts_with("-Xptxas=")) return false;
  for (const std::string& part :
       JoinValues(absl::StrSplit(flag.substr(flag.find('=') + 1), absl::ByAnyChar(", "),
                                 absl::SkipEmpty()),
                  v1::CUDA)) {
    if (!RE2::FullMatch(part, PtxasFlags())) return false;
    // The compiler is always asked for that.
    if (!RE2::FullMatch(part, "--?v(erbose)?")) program.add_options("-Xptxas=" + part);
  }
  return true;
}

bool Sort(const std::string& given, v1::Api api, v1::ProgramSource& program, OtherFlags& others) {
  const bool cuda = api == v1::CUDA;
  const std::string flag = cuda ? Respell(given) : given;
  if (AddMacros(flag, api, program) || (cuda && AddPtxasFlags(flag, program))) return true;
  if (flag == "-G" ? cuda : RE2::FullMatch(flag, cuda ? CudaFlags() : OpenClFlags())) {
    program.add_options(flag);
  } else if (cuda && (flag.starts_with("-arch=") || flag.starts_with("-code=") ||
                      flag.starts_with("-gencode="))) {
    others.architectures.push_back(flag);
  } else if (cuda ? RE2::FullMatch(flag, UnusedCudaFlags()) && !ReachesDeviceCode(flag)
                  : flag == "-w") {
    others.unused.push_back(given);
  } else {
    return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<OtherFlags> PlanFlags(v1::Api api, const std::string& options,
                                     v1::ProgramSource& program) {
  OtherFlags others;
  const std::optional<std::vector<std::string>> words = SplitOptions(options);
  if (!words) return absl::InvalidArgumentError("the options have a quote that is not closed");
  for (const std::string& flag : JoinValues(*words, api)) {
    if (Sort(flag, api, program, others)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("the option ", Quote(flag), " is not among those allowed for ", ApiName(api),
                     ", and may change the kernel; docs/compilers.md lists them"));
  }
  return others;
}

}  // namespace gpucmp
