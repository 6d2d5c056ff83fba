#include "common/job/scope.h"

#include <cmath>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/job/expression.h"
#include "common/job/limits.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

// Doubles hold every whole number up to here.
constexpr Number kLargestExact = 0x1p53L;

constexpr const char* kBetweenWords = " \t\r\n+-*/%()<>=!?:,&|^";

}  // namespace

std::vector<std::string> Words(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(kBetweenWords));
}

absl::Status Scope::UnknownName(const std::string& name) const {
  std::vector<std::string> known = Keys(params_);
  for (const auto& entry : values_) {
    if (!params_.contains(entry.first)) known.push_back(entry.first);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("unknown name ", Quote(name), Suggest(name, known)));
}

absl::StatusOr<Number> Scope::Value(const v1::Expression& expression, absl::string_view what) {
  absl::Status nested;
  const auto lookup = [&](const std::string& name) -> absl::StatusOr<double> {
    if (open_.contains(name)) {
      return absl::InvalidArgumentError(absl::StrCat(Quote(name), " is defined by itself"));
    }
    if (open_.empty() && name == variable_.first) return variable_.second;
    if (!params_.contains(name) && !values_.contains(name)) return UnknownName(name);
    absl::StatusOr<double> value = Param(name);
    nested = value.status();
    return value;
  };
  absl::StatusOr<Number> value = Evaluate(expression.text(), lookup, formulas_);
  if (value.ok()) return value;
  // A parameter's own error names its own line.
  RETURN_IF_ERROR(nested);
  return Error(expression.line(),
               absl::StrCat(what, " = ", Quote(expression.text()), ": ", value.status().message()));
}

absl::StatusOr<uint64_t> Scope::Count(const v1::Expression& expression, absl::string_view what,
                                      uint64_t minimum) {
  ASSIGN_OR_RETURN(const Number value, Value(expression, what));
  const auto refuse = [&](absl::string_view why) {
    return Error(expression.line(),
                 absl::StrCat(what, " = ", Quote(expression.text()), " is ",
                              FormatExact(static_cast<double>(value)), ", ", why));
  };
  const std::optional<Number> whole = AsWhole(value);
  if (!whole) return refuse("not a whole number; round it with ceil() or floor()");
  if (*whole < minimum) return refuse(absl::StrCat("but must be at least ", minimum));
  if (*whole > kLargestExact) return refuse("more than the limit of 2^53");
  return static_cast<uint64_t>(*whole);
}

absl::StatusOr<double> Scope::Param(const std::string& name) {
  if (const auto known = values_.find(name); known != values_.end()) return known->second;
  const v1::Expression& expression = params_.at(name);
  if (open_.size() >= limits::kExpressionDepth) {
    return Error(expression.line(), absl::StrCat("parameters use each other at most ",
                                                 limits::kExpressionDepth, " deep"));
  }
  open_.insert(name);
  const absl::Cleanup close = [&] { open_.erase(name); };
  ASSIGN_OR_RETURN(const Number value, Value(expression, name));
  if (static_cast<double>(value) != value) {
    return Error(expression.line(),
                 absl::StrCat(name, " = ", expression.text(),
                              " is too large for a parameter to hold exactly; write it as a "
                              "scalar's value instead"));
  }
  return values_[name] = static_cast<double>(value);
}

absl::StatusOr<std::string> Scope::Fill(const v1::Expression& expression, absl::string_view what) {
  const std::string& text = expression.text();
  if (std::ranges::none_of(Words(text),
                           [](const std::string& word) { return word == "i" || word == "random"; }))
    return "";
  std::string closed;
  for (size_t start = 0; start < text.size();) {
    const size_t end =
        std::max(start + 1, std::min(text.find_first_of(kBetweenWords, start), text.size()));
    std::string word = text.substr(start, end - start);
    start = end;
    if (word != "i" && Mentions(word)) {
      ASSIGN_OR_RETURN(const double value, Param(word));
      word = value < 0 ? absl::StrCat("(", FormatExact(value), ")") : FormatExact(value);
    }
    closed += word;
  }
  const absl::StatusOr<std::unique_ptr<Formula>> formula = Formula::Parse(closed, /*fill=*/true);
  absl::Status status = formula.status();
  if (formula.ok()) {
    for (const auto& entry : (*formula)->names()) {
      if (entry.first != "i") status.Update(UnknownName(entry.first));
    }
  }
  if (status.ok()) return closed;
  return Error(expression.line(), absl::StrCat(what, " = ", Quote(text), ": ", status.message()));
}

bool Scope::Mentions(absl::string_view text) const {
  return std::ranges::any_of(Words(text), [&](const std::string& word) {
    return params_.contains(word) || values_.contains(word);
  });
}

bool Scope::IsReal(absl::string_view text) const {
  std::vector<absl::string_view> pending = {text};
  std::set<std::string> seen;
  while (!pending.empty()) {
    const std::vector<std::string> words = Words(pending.back());
    pending.pop_back();
    if (std::ranges::any_of(
            words, [](const std::string& word) { return word == "ceil" || word == "floor"; }))
      continue;
    for (const std::string& word : words) {
      // 1.5k and 2.5e6 are ways to write counts.
      if (absl::StrContains(word, '.') &&
          word.find_first_not_of("0123456789._") == std::string::npos)
        return true;
      if (params_.contains(word) && seen.insert(word).second)
        pending.emplace_back(params_.at(word).text());
    }
  }
  return false;
}

std::string Scope::Where(int line) const {
  return line == kCommandLine ? "--set" : Place(file_, line);
}

absl::Status Scope::Error(int line, absl::string_view message) const {
  return absl::InvalidArgumentError(absl::StrCat(Where(line), ": ", message));
}

}  // namespace gpucmp
