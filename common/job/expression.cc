#include "common/job/expression.h"

#include <muParser.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/hash.h"
#include "common/job/limits.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

constexpr std::array<absl::string_view, 7> kFunctions = {"min",  "max", "ceil", "floor",
                                                         "log2", "pow", "sqrt"};

int ReadNumber(const char* text, int* position, double* value) {
  const absl::string_view all = text;
  absl::string_view rest = all;
  const std::optional<Number> number = ConsumeNumber(rest);
  if (!number) return 0;
  *position += static_cast<int>(all.size() - rest.size());
  *value = static_cast<double>(*number);
  return 1;
}

// Takes the rounding out of a value such as 0.1 * 30 before it is rounded for good.
double Snap(double value) { return AsWhole(value).value_or(value); }

void DefineLanguage(mu::Parser& parser) {
  // The optimiser turns n / 3 into n * (1 / 3), which is not exact.
  parser.EnableOptimizer(false);
  parser.ClearFun();
  parser.ClearConst();
  parser.AddValIdent(ReadNumber);
  parser.DefineOprt("%", +[](double a, double b) { return std::fmod(a, b); }, mu::prMUL_DIV);
  parser.DefineFun("min", +[](const double* v, int n) { return *std::min_element(v, v + n); });
  parser.DefineFun("max", +[](const double* v, int n) { return *std::max_element(v, v + n); });
  parser.DefineFun("ceil", +[](double x) { return std::ceil(Snap(x)); });
  parser.DefineFun("floor", +[](double x) { return std::floor(Snap(x)); });
  parser.DefineFun("log2", +[](double x) { return std::log2(x); });
  parser.DefineFun("pow", +[](double x, double y) { return std::pow(x, y); });
  parser.DefineFun("sqrt", +[](double x) { return std::sqrt(x); });
}

// Refuses what muparser would read in a way that the author cannot have meant.
absl::Status CheckOperators(absl::string_view text) {
  const std::string rest =
      absl::StrReplaceAll(text, {{"==", ""}, {"!=", ""}, {"<=", ""}, {">=", ""}});
  if (absl::StrContains(rest, '=')) return absl::InvalidArgumentError("to compare, write ==");
  if (absl::StrContains(text, '^') || absl::StrContains(text, "**")) {
    return absl::InvalidArgumentError("for a power, write pow(x, y)");
  }
  if (absl::StrContains(text, "<<") || absl::StrContains(text, ">>")) {
    return absl::InvalidArgumentError("there are no shifts; write pow(2, k)");
  }
  if (std::ranges::any_of(text, [](char c) { return c == '"' || c == '\0'; })) {
    return absl::InvalidArgumentError("only numbers, names and arithmetic are allowed");
  }
  return absl::OkStatus();
}

absl::Status CheckLength(absl::string_view text) {
  if (text.size() > limits::kExpressionLength) {
    return absl::InvalidArgumentError(
        absl::StrCat("it is longer than the limit of ", limits::kExpressionLength, " characters"));
  }
  int depth = 0;
  for (const char c : text) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (depth <= limits::kExpressionDepth) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("parentheses nest at most ", limits::kExpressionDepth, " deep"));
  }
  return absl::OkStatus();
}

double Draw(void* state) {
  uint64_t& counter = *static_cast<uint64_t*>(state);
  // Anything closer to 1 would become 1 as a float.
  return std::min(static_cast<double>(SplitMix(counter++, 0) >> 11) * 0x1p-53, 1 - 0x1p-24);
}

}  // namespace

Formula::Formula() : parser_(std::make_unique<mu::Parser>()) {}

Formula::~Formula() = default;

absl::StatusOr<std::unique_ptr<Formula>> Formula::Parse(absl::string_view text, bool fill) {
  RETURN_IF_ERROR(CheckLength(text));
  RETURN_IF_ERROR(CheckOperators(text));
  try {
    std::unique_ptr<Formula> formula(new Formula);
    RETURN_IF_ERROR(formula->Read(text, fill));
    return formula;
  } catch (const mu::ParserError& error) {
    // Its positions count in the text with spaces removed.
    const absl::string_view cause = error.GetMsg();
    return absl::InvalidArgumentError(absl::StrCat(
        ValidUtf8(cause.substr(
            0, std::min(cause.find(" found at position"), cause.find(" at position")))),
        "; expressions have + - * / %, comparisons, ? :, and ", absl::StrJoin(kFunctions, ", "),
        fill ? ", random()" : ""));
  }
}

absl::Status Formula::Read(absl::string_view text, bool fill) {
  DefineLanguage(*parser_);
  if (fill) parser_->DefineFunUserData("random", Draw, &random_state_, false);
  // muparser knows a function only by the parenthesis right after it.
  std::string tight(text);
  while (absl::StrReplaceAll({{" (", "("}}, &tight) > 0) {
  }
  parser_->SetExpr(tight);
  for (const auto& entry : parser_->GetUsedVar()) names_[entry.first];
  for (auto& [name, value] : names_) {
    if (!IsName(name))
      return absl::InvalidArgumentError(Quote(name) + " is no number that fits a double");
    parser_->DefineVar(name, &value);
  }
  // It makes its byte code now, and throws no more afterwards.
  parser_->Eval();
  if (parser_->GetNumResults() == 1) return absl::OkStatus();
  return absl::InvalidArgumentError("a comma only separates arguments; write 1.5, or 1_000");
}

double Formula::Value(uint64_t seed) {
  random_state_ = seed;
  return parser_->Eval();
}

absl::StatusOr<Number> Evaluate(absl::string_view text, NameLookup lookup, Formulas& known) {
  auto found = known.find(std::string_view(text.data(), text.size()));
  if (found == known.end()) {
    RETURN_IF_ERROR(CheckLength(text));
    // muparser computes in doubles, so a 64-bit literal must not reach it.
    if (const std::optional<Number> literal = ParseNumber(text); literal && std::isfinite(*literal))
      return *literal;
    if (IsName(text)) return lookup(std::string(text));
    ASSIGN_OR_RETURN(std::unique_ptr<Formula> formula, Formula::Parse(text));
    found = known.emplace(std::string(text), std::move(formula)).first;
  }
  for (auto& [name, value] : found->second->names()) {
    ASSIGN_OR_RETURN(value, lookup(name));
  }
  const double value = found->second->Value();
  if (std::isfinite(value)) return value;
  return absl::InvalidArgumentError("the result is not a finite number; is a divisor zero?");
}

bool IsName(absl::string_view text) {
  return !text.empty() && !absl::ascii_isdigit(text[0]) &&
         std::ranges::all_of(text, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

bool IsFunction(absl::string_view name) {
  return std::ranges::find(kFunctions, name) != kFunctions.end();
}

}  // namespace gpucmp
