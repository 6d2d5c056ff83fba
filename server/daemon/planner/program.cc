#include "server/daemon/planner/program.h"

#include <elf.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/api.h"
#include "common/job/limits.h"
#include "common/plan.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"
#include "server/daemon/planner/architecture.h"
#include "server/daemon/planner/flags.h"
#include "server/daemon/planner/toolkits.h"

namespace gpucmp {
namespace {

// Arithmetic is worked out. A C literal stays as it is, since 2.0 and 2 divide differently, and so
// does text such as "float" or "0.5f".
absl::StatusOr<std::string> DefineValue(const std::string& name, const v1::Expression& expression,
                                        Scope& scope) {
  const std::string& text = expression.text();
  if (double literal = 0; absl::SimpleAtod(text, &literal) && !scope.Mentions(text)) return text;
  const absl::StatusOr<Number> value =
      scope.Value(expression, absl::StrCat("defines.", Shorten(name, 100)));
  if (!scope.Mentions(text) && (!value.ok() || std::abs(*value) > 0x1p53)) return text;
  RETURN_IF_ERROR(value.status());
  const std::string digits = FormatExact(static_cast<double>(*value));
  return scope.IsReal(text) && digits.find_first_of(".e") == std::string::npos ? digits + ".0"
                                                                               : digits;
}

// The driver takes a cubin's size from the cubin.
bool IsWholeCubin(const std::string& bytes) {
  Elf64_Ehdr header{};
  std::memcpy(&header, bytes.data(), std::min(bytes.size(), sizeof header));
  return bytes.starts_with(ELFMAG) && header.e_machine == EM_CUDA &&
         header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize <= bytes.size() &&
         header.e_phoff + uint64_t{header.e_phnum} * header.e_phentsize <= bytes.size();
}

absl::Status CheckText(const v1::Source& source, const v1::Variant& variant, const Scope& scope) {
  if (source.content().size() > limits::kSourceBytes) {
    return scope.Error(variant.line(),
                       absl::StrCat("a source has at most ", FormatBytes(limits::kSourceBytes)));
  }
  if (source.format() == v1::Source::CUBIN) {
    if (IsWholeCubin(source.content())) return absl::OkStatus();
    return scope.Error(variant.line(), Place(source.name(), 0) +
                                           " is not a whole cubin; make one with nvcc -cubin");
  }
  // Compilers would take the first of them for the end of the file.
  if (const size_t zero = source.content().find('\0');
      zero < source.content().size() - (source.format() == v1::Source::PTX ? 1 : 0)) {
    return scope.Error(variant.line(),
                       absl::StrCat(Place(source.name(), 0),
                                    " holds zero bytes, as UTF-16 does; save it as UTF-8"));
  }
  return absl::OkStatus();
}

// The name becomes a path in the worker's folder.
absl::Status CheckPlace(const std::string& name, const v1::Variant& variant, const Scope& scope) {
  const std::vector<std::string> parts = absl::StrSplit(name, '/');
  if (name.size() <= limits::kNameLength && Printable(name) == name &&
      name.find_first_of("\n\t") == std::string::npos &&
      std::ranges::none_of(parts, [](const std::string& part) {
        return part.empty() || part == "." || part == "..";
      })) {
    return absl::OkStatus();
  }
  return scope.Error(variant.line(),
                     absl::StrCat(Quote(name),
                                  " cannot name a header or its folder: that takes a relative path "
                                  "without \"..\" or control characters"));
}

absl::Status CheckFiles(const v1::Variant& variant, const Scope& scope) {
  RETURN_IF_ERROR(CheckText(variant.source(), variant, scope));
  for (const v1::Source& header : variant.headers().files()) {
    RETURN_IF_ERROR(CheckPlace(header.name(), variant, scope));
    RETURN_IF_ERROR(CheckText(header, variant, scope));
  }
  for (const std::string& folder : variant.headers().include_dirs()) {
    if (folder != ".") RETURN_IF_ERROR(CheckPlace(folder, variant, scope));
  }
  return absl::OkStatus();
}

absl::Status PlanDefines(const v1::Variant& variant, Scope& scope, v1::ProgramSource& program) {
  for (const auto& [name, expression] : variant.defines()) {
    if (!IsName(name) || expression.text().find_first_of("\r\n") != std::string::npos) {
      return scope.Error(
          expression.line(),
          absl::StrCat("the define ", Quote(name), " needs a C name and a value of one line"));
    }
    ASSIGN_OR_RETURN((*program.mutable_defines())[name], DefineValue(name, expression, scope));
  }
  return absl::OkStatus();
}

// Why keys of the variant cannot have their effect; empty if they can.
std::string WhyIneffective(const v1::Variant& variant, const v1::ProgramSource& program) {
  const bool source = variant.source().format() == v1::Source::FORMAT_UNSPECIFIED;
  if (!source && variant.api() != v1::CUDA) return "PTX and cubins run only under CUDA";
  if ((!source || variant.api() != v1::CUDA) &&
      (!variant.toolkit().empty() || variant.compiler() != v1::CUDA_COMPILER_UNSPECIFIED))
    return "compiler and toolkit are for CUDA source";
  for (const std::string& flag : program.options()) {
    const bool for_driver = flag.starts_with("-maxrregcount=");
    if (!source && (!for_driver || variant.source().format() == v1::Source::CUBIN))
      return absl::StrCat("the option ", Quote(flag),
                          " cannot change code that is compiled already");
  }
  return "";
}

}  // namespace

absl::Status PlanProgram(const v1::Variant& variant, const v1::Device& device, Scope& scope,
                         v1::VariantPlan& plan) {
  RETURN_IF_ERROR(CheckFiles(variant, scope));
  v1::ProgramSource& program = *plan.mutable_program();
  v1::VariantResult& outcome = *plan.mutable_outcome();
  *program.mutable_source() = variant.source();
  if (variant.has_headers()) *program.mutable_headers() = variant.headers();
  program.set_compiler(variant.compiler());
  RETURN_IF_ERROR(PlanDefines(variant, scope, program));
  const absl::StatusOr<OtherFlags> others = PlanFlags(variant.api(), variant.options(), program);
  if (!others.ok()) return scope.Error(variant.line(), others.status().message());
  if (const std::string why = WhyIneffective(variant, program); !why.empty())
    return scope.Error(variant.line(), why);
  outcome.mutable_unused_flags()->Assign(others->unused.begin(), others->unused.end());
  if (variant.source().format() != v1::Source::FORMAT_UNSPECIFIED && !program.defines().empty()) {
    outcome.add_notes("is compiled already, so the job's defines do not reach it");
    program.clear_defines();
  }
  if (SupportFor(device, variant.api()).state() != v1::ApiSupport::READY) return absl::OkStatus();

  if (const absl::Status status =
          ChooseArchitecture(others->architectures, device.architecture(), program);
      !status.ok()) {
    RuleOut(outcome, v1::VariantResult::INVALID,
            scope.Error(variant.line(), status.message()).message());
  } else if (!variant.toolkit().empty()) {
    const absl::StatusOr<v1::Toolkit> toolkit = FindToolkit(variant.toolkit(), device);
    if (toolkit.ok()) {
      program.set_toolkit(toolkit->version());
    } else {
      RuleOut(outcome, v1::VariantResult::UNAVAILABLE, toolkit.status().message());
    }
  }
  return absl::OkStatus();
}

}  // namespace gpucmp
