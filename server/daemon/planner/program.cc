#include "server/daemon/planner/program.h"

#include <algorithm>

#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/job/expression.h"
#include "common/job/limits.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"
#include "server/daemon/planner/flags.h"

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

absl::Status CheckText(const v1::Source& source, const v1::Variant& variant, const Scope& scope) {
  if (source.content().size() > limits::kSourceBytes) {
    return scope.Error(variant.line(),
                       absl::StrCat("a source has at most ", FormatBytes(limits::kSourceBytes)));
  }
  // Compilers would take the first of them for the end of the file.
  if (absl::StrContains(source.content(), '\0')) {
    return scope.Error(variant.line(),
                       absl::StrCat(Place(source.name(), 0),
                                    " holds zero bytes, as UTF-16 does; save it as UTF-8"));
  }
  return absl::OkStatus();
}

// The name becomes a path in the worker's folder, and part of a compiler's options.
absl::Status CheckPlace(const std::string& name, const v1::Variant& variant, const Scope& scope) {
  const std::vector<std::string> parts = absl::StrSplit(name, '/');
  if (name.size() <= limits::kNameLength && Printable(name) == name &&
      name.find_first_of("\"'\\\n\t") == std::string::npos &&
      std::ranges::none_of(parts, [](const std::string& part) {
        return part.empty() || part == "." || part == ".." || part.starts_with("-") ||
               absl::StrContains(part, " -") || absl::StrContains(part, " @");
      })) {
    return absl::OkStatus();
  }
  return scope.Error(
      variant.line(),
      absl::StrCat(Quote(name),
                   " cannot name a header or its folder: that takes a relative path "
                   "without \"..\", quotes, backslashes or a word that starts with -"));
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

}  // namespace

absl::StatusOr<v1::ProgramSource> PlanProgram(const v1::Variant& variant, Scope& scope) {
  RETURN_IF_ERROR(CheckFiles(variant, scope));
  v1::ProgramSource program;
  *program.mutable_source() = variant.source();
  if (variant.has_headers()) *program.mutable_headers() = variant.headers();
  for (const auto& [name, expression] : variant.defines()) {
    if (!IsName(name) || expression.text().find_first_of("\r\n") != std::string::npos) {
      return scope.Error(
          expression.line(),
          absl::StrCat("the define ", Quote(name), " needs a C name and a value of one line"));
    }
    ASSIGN_OR_RETURN((*program.mutable_defines())[name], DefineValue(name, expression, scope));
  }
  if (const absl::Status status = PlanFlags(variant.api(), variant.options(), program);
      !status.ok())
    return scope.Error(variant.line(), status.message());
  return program;
}

}  // namespace gpucmp
