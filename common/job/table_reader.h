#pragma once

#include <toml++/toml.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/spelling.h"
#include "gpucmp/v1/job.pb.h"

namespace gpucmp {

// `file` names it in errors.
absl::StatusOr<toml::table> ParseToml(const std::string& text, const std::string& file);

// Reads the values of one TOML table as a job's types. A wrong value reads as absent and is
// recorded in `*problem`, where the first one stays; so callers read on and check once at the end.
// `table`, `file` and `problem` must outlive the reader and those made from it.
class TableReader {
 public:
  TableReader(const toml::table& table, std::string name, const std::string& file,
              absl::Status* problem)
      : table_(&table), name_(std::move(name)), file_(&file), problem_(problem) {}

  // Refuses every key but `known`.
  void Allow(const std::vector<std::string>& known) const;
  void Require(const std::string& key, absl::string_view example) const;

  // In the order of the file, where toml++ would sort them.
  std::vector<std::string> Keys() const;
  bool Has(const std::string& key) const { return table_->contains(key); }
  bool HasList(const std::string& key) const { return (*table_)[key].is_array(); }
  // The line of a key, or of the table where it lacks that key.
  int Line(const std::string& key = "") const;

  std::string String(const std::string& key) const;
  std::vector<std::string> Strings(const std::string& key) const;
  std::optional<v1::Expression> Expression(const std::string& key) const;
  // A list of expressions; one alone counts as a list.
  std::vector<v1::Expression> Expressions(const std::string& key) const;
  // One of the words in `choices`, written in any case.
  std::string Word(const std::string& key, const std::vector<std::string>& choices) const;
  // The value for such a word.
  template <typename Value>
  Value Choice(const std::string& key, const std::map<std::string, Value>& choices) const {
    const auto found = choices.find(Word(key, gpucmp::Keys(choices)));
    return found == choices.end() ? Value{} : found->second;
  }
  // An absent table reads as an empty one.
  TableReader Table(const std::string& key) const;
  // The tables of a list; empty for any other value.
  std::vector<TableReader> TableArray(const std::string& key) const;

  void Fail(const std::string& key, absl::string_view message) const;
  // The dotted name of a key, or of the table itself.
  std::string Name(const std::string& key = "") const;

 private:
  std::optional<v1::Expression> ToExpression(const std::string& key, const toml::node& node) const;

  const toml::table* table_;
  std::string name_;
  const std::string* file_;
  absl::Status* problem_;
};

}  // namespace gpucmp
