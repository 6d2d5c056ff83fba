#include "server/daemon/planner/program.h"

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/job/expression.h"
#include "common/job/limits.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"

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

}  // namespace

absl::StatusOr<v1::ProgramSource> PlanProgram(const v1::Variant& variant, Scope& scope) {
  const std::string& content = variant.source().content();
  if (content.size() > limits::kSourceBytes) {
    return scope.Error(variant.line(),
                       absl::StrCat("a source has at most ", FormatBytes(limits::kSourceBytes)));
  }
  // Compilers would take the first of them for the end of the file.
  if (content.find('\0') != std::string::npos) {
    return scope.Error(variant.line(),
                       absl::StrCat(Place(variant.source().name(), 0),
                                    " holds zero bytes, as UTF-16 does; save it as UTF-8"));
  }
  v1::ProgramSource program;
  *program.mutable_source() = variant.source();
  const boost::escaped_list_separator<char> like_a_shell("", " \t\r\n", "\"'");
  for (const std::string& option : boost::tokenizer(variant.options(), like_a_shell)) {
    if (!option.empty()) program.add_options(option);
  }
  for (const auto& [name, expression] : variant.defines()) {
    if (!IsName(name) || expression.text().find_first_of("\r\n") != std::string::npos) {
      return scope.Error(
          expression.line(),
          absl::StrCat("the define ", Quote(name), " needs a C name and a value of one line"));
    }
    ASSIGN_OR_RETURN((*program.mutable_defines())[name], DefineValue(name, expression, scope));
  }
  return program;
}

}  // namespace gpucmp
