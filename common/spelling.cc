#include "common/spelling.h"

#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/text.h"

namespace gpucmp {
namespace {

size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const bool same = absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]);
      diagonal =
          std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string Suggest(absl::string_view unknown, const std::vector<std::string>& known) {
  if (known.empty()) return "; there are none";
  unknown = unknown.substr(0, 100);
  const auto distance = [&](const std::string& name) { return EditDistance(unknown, name); };
  const std::string& nearest = std::ranges::min(known, {}, distance);
  if (2 * distance(nearest) <= std::max(unknown.size(), nearest.size())) {
    return absl::StrCat("; did you mean ", Quote(nearest), "?");
  }
  return absl::StrCat("; the choices are ", Shorten(absl::StrJoin(known, ", "), 400));
}

}  // namespace gpucmp
