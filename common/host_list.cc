#include "common/host_list.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {
namespace {

using Names = std::vector<std::string>;

// Each number is as wide as its range's low bound.
absl::StatusOr<Names> ExpandRanges(const std::string& ranges) {
  Names numbers;
  for (const absl::string_view range : absl::StrSplit(ranges, ',')) {
    static const RE2& form = *new RE2(R"((\d{1,9})(?:-(\d{1,9}))?)");
    std::string low;
    std::string high;
    int first = 0;
    int last = 0;
    if (!RE2::FullMatch(std::string(range), form, &low, &high) || !absl::SimpleAtoi(low, &first) ||
        !absl::SimpleAtoi(high.empty() ? low : high, &last) || last < first) {
      return absl::InvalidArgumentError(Quote(range) + " is not a range of hosts such as 01-16");
    }
    if (numbers.size() + (last - first) >= kMostHosts) return TooManyHosts();
    for (int number = first; number <= last; ++number)
      numbers.push_back(absl::StrFormat("%0*d", low.size(), number));
  }
  return numbers;
}

// The numbers of names that are otherwise alike, as they are written.
std::string FoldNumbers(const std::set<std::pair<size_t, std::string>>& numbers) {
  Names ranges;
  for (auto first = numbers.begin(); first != numbers.end();) {
    auto last = first;
    const auto follows = [&](const std::string& next) {
      return next == absl::StrFormat("%0*d", first->first, std::stoi(last->second) + 1);
    };
    while (std::next(last) != numbers.end() && follows(std::next(last)->second)) ++last;
    ranges.push_back(last == first ? first->second
                                   : absl::StrCat(first->second, "-", last->second));
    first = std::next(last);
  }
  return numbers.size() == 1 ? ranges[0] : absl::StrCat("[", absl::StrJoin(ranges, ","), "]");
}

}  // namespace

absl::Status TooManyHosts() {
  return absl::InvalidArgumentError(
      absl::StrCat("a command takes at most ", FormatCount(kMostHosts), " hosts"));
}

absl::StatusOr<Names> ExpandHosts(const std::string& list) {
  static const RE2& token =
      *new RE2(R"(([^\[\],\s]+|\[[^\[\]]*:[^\[\]]*\])|\[([^\[\]]+)\]|[,\s]+)", RE2::Latin1);
  Names all;
  Names names = {""};
  const std::string ended = list + ",";
  for (re2::StringPiece rest = ended; !rest.empty();) {
    std::string text;
    std::string ranges;
    if (!RE2::Consume(&rest, token, &text, &ranges))
      return absl::InvalidArgumentError(Quote(list) +
                                        " has brackets that are empty or do not match");
    if (text.empty() && ranges.empty()) {
      if (!names[0].empty()) all.append_range(names);
      names = {""};
      continue;
    }
    ASSIGN_OR_RETURN(const Names parts, ranges.empty() ? Names{text} : ExpandRanges(ranges));
    if (all.size() + names.size() * parts.size() > kMostHosts) return TooManyHosts();
    Names longer;
    for (const std::string& name : names) {
      for (const std::string& part : parts) longer.push_back(name + part);
    }
    names = std::move(longer);
  }
  return all;
}

std::string FoldHosts(Names names) {
  // The last number before any port.
  static const RE2& form = *new RE2(R"((.*?)(\d{1,9})([^\d:]*(?::\d+)?))", RE2::Latin1);
  std::map<std::pair<std::string, std::string>, std::set<std::pair<size_t, std::string>>> groups;
  for (std::string& name : names) {
    std::string before;
    std::string number;
    std::string after;
    if (!name.contains('[') && RE2::FullMatch(name, form, &before, &number, &after)) {
      groups[{before, after}].emplace(number.size(), number);
    } else {
      groups[{std::move(name), "\n"}];
    }
  }
  return absl::StrJoin(groups, ",", [](std::string* out, const auto& group) {
    const auto& [around, numbers] = group;
    absl::StrAppend(out, around.first, numbers.empty() ? "" : FoldNumbers(numbers) + around.second);
  });
}

}  // namespace gpucmp
