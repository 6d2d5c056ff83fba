#pragma once

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace gpucmp {

// The end of a message about an unknown name: `; did you mean "x"?` where one of `known` is near,
// and otherwise a list of them.
std::string Suggest(absl::string_view unknown, const std::vector<std::string>& known);

// The keys of a map, sorted, for Suggest().
template <typename Map>
std::vector<std::string> Keys(const Map& map) {
  std::vector<std::string> keys(
      std::from_range, map | std::views::transform([](const auto& entry) { return entry.first; }));
  std::ranges::sort(keys);
  return keys;
}

}  // namespace gpucmp
