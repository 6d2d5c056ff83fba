#include "common/job/table_reader.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/job/limits.h"
#include "common/spelling.h"
#include "common/text.h"

namespace gpucmp {
namespace {

int LineOf(const toml::node& node) { return static_cast<int>(node.source().begin.line); }

}  // namespace

void TableReader::Allow(const std::vector<std::string>& known) const {
  const std::string where = name_.empty() ? "" : absl::StrCat(" in ", Name());
  for (const std::string& key : Keys()) {
    if (std::ranges::find(known, key) == known.end())
      Fail(key, absl::StrCat("unknown key ", Quote(key), where, Suggest(key, known)));
  }
}

void TableReader::Require(const std::string& key, absl::string_view example) const {
  if (!Has(key)) Fail(key, absl::StrCat(Name(), " has no ", key, "; add one, as in ", example));
}

std::vector<std::string> TableReader::Keys() const {
  std::vector<const toml::key*> keys;
  for (const auto& entry : *table_) keys.push_back(&entry.first);
  std::ranges::stable_sort(keys, [](const toml::key* a, const toml::key* b) {
    return a->source().begin < b->source().begin;
  });
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const toml::key* key : keys) names.emplace_back(key->str());
  return names;
}

int TableReader::Line(const std::string& key) const {
  const toml::node* node = table_->get(key);
  return LineOf(node == nullptr ? *table_ : *node);
}

std::string TableReader::String(const std::string& key) const {
  const auto value = (*table_)[key];
  if (value && !value.is_string()) Fail(key, absl::StrCat(Name(key), " must be text in quotes"));
  return value.value_or(std::string());
}

std::string TableReader::Word(const std::string& key,
                              const std::vector<std::string>& choices) const {
  std::string word = absl::AsciiStrToLower(String(key));
  if (Has(key) && std::ranges::find(choices, word) == choices.end())
    Fail(key, absl::StrCat("unknown ", key, " ", Quote(String(key)), Suggest(word, choices)));
  return word;
}

std::vector<std::string> TableReader::Strings(const std::string& key) const {
  std::vector<std::string> strings;
  const toml::array* array = (*table_)[key].as_array();
  if (array != nullptr && (array->empty() || array->is_homogeneous(toml::node_type::string))) {
    for (const toml::node& node : *array) strings.push_back(node.as_string()->get());
  } else if (Has(key)) {
    Fail(key, absl::StrCat(Name(key), R"( must be a list of names in quotes, such as ["a", "n"])"));
  }
  return strings;
}

std::optional<v1::Expression> TableReader::Expression(const std::string& key) const {
  const toml::node* node = table_->get(key);
  return node == nullptr ? std::nullopt : ToExpression(key, *node);
}

std::vector<v1::Expression> TableReader::Expressions(const std::string& key) const {
  std::vector<v1::Expression> expressions;
  if (const toml::array* array = (*table_)[key].as_array()) {
    if (array->empty()) Fail(key, absl::StrCat(Name(key), " is empty; list one number or more"));
    for (const toml::node& node : *array) {
      if (auto expression = ToExpression(key, node)) expressions.push_back(*expression);
    }
  } else if (auto expression = Expression(key)) {
    expressions.push_back(*expression);
  }
  return expressions;
}

TableReader TableReader::Table(const std::string& key) const {
  static const auto* const empty = new toml::table;
  const toml::table* table = (*table_)[key].as_table();
  if (table == nullptr && Has(key)) {
    Fail(key, absl::StrCat(Name(key), " must be a table, such as { key = value }"));
  }
  return {table == nullptr ? *empty : *table, Name(key), *file_, problem_};
}

std::vector<TableReader> TableReader::TableArray(const std::string& key) const {
  std::vector<TableReader> tables;
  if (const auto value = (*table_)[key]; value.is_array_of_tables()) {
    for (const toml::node& node : *value.as_array()) {
      tables.emplace_back(*node.as_table(), Name(key), *file_, problem_);
    }
  } else if (value.is_array() && !value.as_array()->empty()) {
    Fail(key, absl::StrCat(Name(key), " must list tables, such as [{ key = value }]"));
  }
  return tables;
}

void TableReader::Fail(const std::string& key, absl::string_view message) const {
  problem_->Update(
      absl::InvalidArgumentError(absl::StrCat(Place(*file_, Line(key)), ": ", message)));
}

std::string TableReader::Name(const std::string& key) const {
  return Shorten(absl::StrCat(name_, name_.empty() || key.empty() ? "" : ".", key), 200);
}

std::optional<v1::Expression> TableReader::ToExpression(const std::string& key,
                                                        const toml::node& node) const {
  v1::Expression expression;
  expression.set_line(LineOf(node));
  if (const auto* text = node.as_string()) {
    expression.set_text(text->get());
  } else if (const auto* integer = node.as_integer()) {
    expression.set_text(absl::StrCat(integer->get()));
  } else if (const auto* real = node.as_floating_point();
             real != nullptr && std::isfinite(real->get())) {
    // As a define, 2.0 and 2 divide differently. 1e6 keeps its exponent, and so may be a count.
    std::array<char, 32> buffer{};
    const std::string digits(buffer.data(),
                             std::to_chars(buffer.begin(), buffer.end(), real->get()).ptr);
    expression.set_text(digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits);
  } else if (const auto* flag = node.as_boolean()) {
    expression.set_text(flag->get() ? "1" : "0");
  } else {
    Fail(key, absl::StrCat(Name(key), " must be a finite number, or an expression in quotes"));
    return std::nullopt;
  }
  return expression;
}

absl::StatusOr<toml::table> ParseToml(const std::string& text, const std::string& file) {
  if (absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError(
        absl::StrCat(file, ": it holds zero bytes, as UTF-16 does; save it as UTF-8"));
  }
  // toml++ does not limit how deeply dotted keys nest, and overflows the stack on thousands.
  if (std::ranges::count(text, '.') > limits::kJobFileDots) {
    return absl::InvalidArgumentError(
        absl::StrCat(file, ": the file may have at most ", limits::kJobFileDots, " dots"));
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    return absl::InvalidArgumentError(
        absl::StrCat(Place(file, static_cast<int>(error.source().begin.line)),
                     ": not valid TOML: ", ValidUtf8(std::string(error.description()))));
  }
}

}  // namespace gpucmp
