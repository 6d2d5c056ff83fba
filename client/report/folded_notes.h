#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpucmp/v1/result.pb.h"

namespace gpucmp {

// The notes of many results, each once, for a table whose rows have no room for them.
class FoldedNotes {
 public:
  explicit FoldedNotes(std::optional<double> threshold) : threshold_(threshold) {}

  void Add(const std::string& label, const v1::Result& result);

  // A note that is not about every result follows `preposition` and up to `most` labels.
  std::vector<std::string> Lines(absl::string_view preposition, size_t most) const;

 private:
  std::optional<double> threshold_;
  size_t results_ = 0;
  std::vector<std::string> notes_;  // In the order of their first mention.
  std::map<std::string, std::vector<std::string>> labels_;
};

}  // namespace gpucmp
